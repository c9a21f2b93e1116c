"""How long the HTML report takes to write and to open, with 500 skills and 10,000 trials. Target: open in under 2 s.

The records are the tests' stand-in records, multiplied: once as trigger trials, and once as task trials with 2 KB of
Markdown each. Opening runs from navigation to the first frame with the table in it, in a new page of Chromium.
"""

import copy
import os
import statistics
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright
from timing import SKILLGAUGE, environment, timed

SKILLS, TRIALS_A_SKILL, REPEATS = 500, 20, 5
REPLY = "## Result\n\n" + "- A line of the **reply**, about as long as one that a model would write in a list.\n" * 24
NEXT_FRAME = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


def trigger_run(records, folders):
    record = copy.deepcopy(records["evaluate"])
    part = record["trigger"]
    row, case = part["skills"][0], part["cases"][0]
    part["skills"] = [row | {"name": folder.name, "path": str(folder)} for folder in folders]
    part["cases"] = [
        case | {"prompt": f"Request {n} for {folder.name}", "expected": folder.name, "path": str(folder)}
        for folder in folders
        for n in range(TRIALS_A_SKILL // len(case["trials"]))
    ]
    return record | {"skills": []}


def task_run(records, folders):
    record = records["benchmark"]
    row = record["skills"][0]
    trial = row["cases"][0]["runs"]["with_skill"][0] | {"reply": REPLY, "files": [], "transcript": None}
    case = row["cases"][0] | {"runs": {arm: [trial] * 2 for arm in row["arms"]}}
    cases = [case] * (TRIALS_A_SKILL // 4)
    return record | {"skills": [row | {"name": one.name, "path": str(one), "cases": cases} for one in folders]}


def opening_s(browser, file):
    page = browser.new_page()
    start = time.perf_counter()
    page.goto(file.as_uri())
    page.evaluate(NEXT_FRAME)
    seconds = time.perf_counter() - start
    assert page.get_by_role("status").inner_text() == f"{SKILLS} of {SKILLS} skills"
    page.close()
    return seconds


def main():
    from browser import CHROMIUM
    from saved import save, saved_records
    from workshop import make_plugin

    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        root = Path(scratch)
        plugin = make_plugin(root / "release-kit", [f"topic{n}-skill" for n in range(SKILLS)])
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        for label, make in (("trigger", trigger_run), ("task", task_run)):
            os.environ["SKILLGAUGE_HOME"] = state = str(root / label)
            save(make(saved_records(root, root), sorted((plugin / "skills").iterdir())))
            file = root / f"{label}.html"
            variables = environment(root / "home") | {"SKILLGAUGE_HOME": state}
            writing_s, _ = timed([*SKILLGAUGE, "report", plugin, "--output", file], variables)
            times = [opening_s(browser, file) for _ in range(REPEATS)]
            print(
                f"{SKILLS * TRIALS_A_SKILL:,} {label} trials: {file.stat().st_size / 1024**2:.1f} MB, written in "
                f"{writing_s:.1f} s, opens in {statistics.median(times):.2f} s (slowest {max(times):.2f} s)"
            )


if __name__ == "__main__":
    main()
