"""Evidence that is saved without a run."""

from skillgauge.cases.load import load_suite
from skillgauge.catalog.discover import discover
from skillgauge.score.saved_reviews import judged_files
from skillgauge.settings.digest import digest
from skillgauge.store.database import Store
from skillgauge.store.evidence import Evidence, save_evidence
from skillgauge.store.runs import begin_run
from skillgauge.trigger.evidence import content_keys, marks_of, siblings_key


def measure(root, name, passed, day, model="claude-sonnet-5", named=None, prompt="Get these pages combined", **data):
    """Save what a trigger run and the judge would have, on a day of January 2020."""
    target, at = discover(root), f"2020-01-{day:02}T00:00:00+00:00"
    skill = next(skill for skill in target.skills if skill.name == name)
    tally = {"passed": int(passed), "failed": int(not passed), "unmeasured": 0}
    file = str(root / "evals/cases.tsv")
    failure = {"prompt": prompt, "missed": True, "taken_from": None, "fired": [], "file": file, "line": 1}
    triggers = {
        "passed": passed,
        "threshold": 0.9,
        "cases": tally,
        "positives": tally,
        "lost_to": {},
        "listing": "full",
        "text_key": skill.text_key,
        "siblings_key": siblings_key(target.group_of[skill]),
        "failures": [] if passed else [failure],
        "case_files": [],
        "read_files": [file],
        **data,
    }
    values = dict.fromkeys(("K4", "K7", "K8", "K9"), 1.0)
    review = {"values": values, "deductions": [], "filler": None, "prompt_key": "p", "run_model": model}
    keys = content_keys(target, load_suite(target))[skill], digest(judged_files(skill))
    with Store() as store:
        run = begin_run(store, "evaluate", str(root), {"model": model, "cli_version": "2.1.0"}, named)
        store.write("UPDATE runs SET started_at = ? WHERE id = ?", (at, run))
        about = {"model": model, "cli_version": "2.1.0", "skill": marks_of(skill), "run_id": run, "measured_at": at}
        save_evidence(store, "trigger", Evidence(content_key=keys[0], data=triggers, **about))
        save_evidence(store, "judge", Evidence(content_key=keys[1], data=review, **about))
