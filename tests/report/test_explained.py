"""An explanation in the HTML report and in `history`."""

import copy
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from conversations import Chat, keep
from outcomes import benchmark_of
from saved import save
from skillgauge.catalog.discover import discover
from workshop import make_plugin, make_skill, write

MARKUP = "<img src=x onerror=alert(1)></script>"
SECRET = "sk-ant-api03-" + "Ab1" * 20
BODY = f"Greetings are old. {MARKUP} {SECRET}\n\n- Say hello. Say {'x' * 200}.\n- Run gone.sh.\n"


@pytest.fixture
def skill(tmp_path):
    folder = make_skill(make_plugin(tmp_path / "p") / "skills/greet", body=BODY)
    write(folder / "tone.md", "Be warm.\n")
    return discover(folder).skills[0]


def line_of(skill, words):
    return (skill.folder / "SKILL.md").read_text().partition(words)[0].count("\n") + 1


def instruction(skill, text, state, outcome, event, quote):
    place = {"file": "SKILL.md", "line": line_of(skill, text), "last_line": line_of(skill, text)}
    verdict = {"run": 0, "case": "guest", "arm": "with_skill", "outcome": outcome, "counted": True, "note": MARKUP}
    return place | {
        "id": state,
        "text": text,
        "kind": "output",
        "places": [place],
        "tokens": 4,
        "state": state,
        "untested_because": None,
        "with_skill": {"applied": 1, "followed": int(outcome == "followed"), "stale": int(outcome == "stale")},
        "without_skill": {"applied": 0, "followed": 0, "stale": 0},
        "evidence": [verdict | {"proof": [{"event": event, "quote": quote}]}],
    }


def explanation_of(skill, **changes):
    """One run, whose 31st event shows that the last instruction is stale. `changes` are to the skill's row."""
    events = [{"kind": "assistant", "title": "", "text": f"hello {MARKUP} {SECRET}", "result": None}] * 30
    call = {"kind": "call", "title": "Bash", "text": "./gone.sh", "result": "gone.sh: `not`\nfound"}
    run = {"case": "guest", "arm": "with_skill", "loaded": True, "hindrances": [], "reason": None, "transcript": None}
    row = {
        "name": skill.name,
        "path": str(skill.folder),
        "text_key": skill.text_key,
        "status": "pass",
        "reason": None,
        "instructions": [
            instruction(skill, "Say hello.", "effective", "followed", 1, "hello"),
            instruction(skill, f"Say {'x' * 200}.", "ignored", "not-followed", 1, "hello"),
            instruction(skill, "Run gone.sh.", "stale", "stale", 31, "gone.sh: not found"),
        ],
        "files": [{"path": "SKILL.md", "tokens": 90, "runs": 1, "read": 1}],
        "runs": [run | {"events": [*events, call, *events]}],
        "texts": [{"path": name, "text": (skill.folder / name).read_text()} for name in ("SKILL.md", "tone.md")],
        "drafted": [{"name": "guest", "prompt": "Greet Ann", "assertions": []}],
    } | changes
    explained = {"command": "explain", "real": False, "judge_model": None, "skills": [row], "warnings": []}
    return benchmark_of(skill, "+") | explained | {"status": row["status"]}


def test_a_mark_leads_by_keyboard_to_the_event_that_proves_it(skill, page, show):
    save(explanation_of(skill))
    page.set_viewport_size({"width": 375, "height": 700})
    assert "Ab1Ab1" not in Path(show("--run", 1)["file"]).read_text()
    expect(page.locator(".annotated .badge")).to_have_text(["✕ ignored", "✓ effective", "✕ wrong"])
    expect(page.locator(".annotated .marked.bad"), "a shared line takes the worse state").to_have_count(2)
    expect(page.locator(f"[data-line='{line_of(skill, 'Run gone')}']")).to_have_text("- Run gone.sh.")
    expect(page.locator(".annotated span:not(.marked)", has_text=f"{MARKUP} [credential]")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 375

    mark = page.locator(".annotated").get_by_role("button", name="proved wrong in 1 of 1 run")
    mark.press("Enter")
    proof = page.get_by_role("button", name="Event 31")
    proof.press("Enter")
    expect(page.locator("[data-event='31']")).to_be_focused()
    expect(page.locator("mark")).to_have_text("gone.sh: `not` found")
    expect(page.locator("mark")).to_be_in_viewport()
    expect(page.locator("img")).to_have_count(0)
    page.get_by_role("button", name="← Back").press("Enter")
    expect(proof).to_be_focused()
    page.keyboard.press("Escape")
    expect(mark).to_be_focused()
    page.locator("summary", has_text="1 case that a model drafted").press("Enter")
    expect(page.get_by_text("Greet Ann")).to_be_visible()


def test_each_model_has_its_marks_and_a_change_is_named_above_them(skill, page, show):
    own = [explanation_of(skill) | {"model": name, "named": name} for name in ("small", "big")]
    del own[1]["skills"][0]["instructions"][1:]
    save(*own)
    save(copy.deepcopy(own[0]) | {"model": "small, big", "models": own})
    write(skill.folder / "tone.md", "Be cold.\n")
    assert show("p")["runs"] == [3]
    expect(page.locator("section", has_text="SkillResultFrom").locator(".badge")).to_have_text(["! out of date"] * 2)
    page.get_by_role("link", name="Explain").click()
    expect(page.get_by_text("tone.md changed after this run")).to_be_visible()
    page.locator("summary", has_text="big").click()
    expect(page.locator(".annotated .badge")).to_have_text(["✓ effective"])

    shutil.rmtree(skill.folder)
    show("--run", 1)
    expect(page.get_by_text("Out of date: the skill is gone")).to_be_visible()
    expect(page.locator(".annotated")).to_contain_text("Run gone.sh.")


def test_an_unmeasured_explanation_has_its_files_and_no_marks(skill, page, show):
    files = [{"path": "SKILL.md", "tokens": 90, "runs": 0, "read": 0}]
    save(explanation_of(skill, status="unmeasured", reason="not logged in", runs=[], files=files))
    show("--run", 1)
    expect(page.get_by_text("Not measured: Not logged in")).to_be_visible()
    expect(page.get_by_role("row", name="SKILL.md").get_by_role("cell")).to_have_text(
        ["SKILL.md", "90", "no run is known"]
    )
    page.locator("summary", has_text="SKILL.md").click()
    expect(page.locator(".annotated")).to_contain_text("Say hello.")
    expect(page.locator(".explained :is(.badge, .marked)")).to_have_count(0)


def test_real_use_stands_beside_task_runs_and_other_skills_conversations_stay_out(run, skill, page, show):
    other = discover(shutil.copytree(skill.folder, skill.folder.with_name("wave"))).skills[0]
    (private,) = explanation_of(other)["skills"]
    private["runs"][0]["case"] = "PRIVATE"
    real = explanation_of(skill) | {"real": True, "target": str(skill.folder.parent)}
    real["skills"].append(private)
    save(explanation_of(skill), explanation_of(skill), real)
    assert "explain --real to mend" in run("history").said
    assert "proved wrong in 1 of 1 use" in run("history", "--show", 3).said

    make_skill(skill.folder, body="New.")
    written = show(skill.folder, at="#skill/greet")
    assert written["runs"] == [3, 2] and "PRIVATE" not in Path(written["file"]).read_text()
    expect(page.get_by_text("SKILL.md changed after this run")).to_have_count(2)
    expect(page.locator("section", has_text="in real use")).to_contain_text("excerpts of real conversations")


def test_usage_has_the_table_of_files(run, home, skill, page, show):
    keep(home, Chat().slash("demo:greet"))
    run("usage", "p", SKILLGAUGE_CLAUDE="absent")
    show("p", at="#usage")
    expect(page.locator("details").get_by_role("row", name="tone.md")).to_contain_text("0 of 1 use")
