from skillgauge.history import runs


def test_one_prompt_in_two_scenes_is_two_cases_when_runs_are_compared(monkeypatch):
    def saved(run, **statuses):
        case = {"prompt": "yes, do it", "expected": "pdf", "fired": []}
        cases = [{**case, "scene": scene, "status": status} for scene, status in statuses.items()]
        head = {"run": run, "command": "trigger", "target": "/office", "model": "m", "cli_version": "1"}
        return {**head, "skills": [], "cases": cases}

    records = {1: saved(1, a="pass", b="fail"), 2: saved(2, a="fail", b="fail"), 3: saved(3, b="fail", a="pass")}
    monkeypatch.setattr(runs, "saved_record", lambda _, run: records[run])

    assert [case["status"] for case in runs.difference(None, 1, 2)["flipped"]] == ["fail"]
    assert runs.difference(None, 1, 3)["flipped"] == []
