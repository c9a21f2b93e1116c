"""`cases draft --untested`: task cases that lead to the instructions which no case has reached."""

from collections.abc import Iterator

from skillgauge.cases.load import load_tasks
from skillgauge.catalog.skill import Skill
from skillgauge.catalog.target import Target
from skillgauge.experiment.options import RunOptions
from skillgauge.explain.drafting import DRAFTED_CASES, tasks_question
from skillgauge.improve.draft import Drafting, write_drafts
from skillgauge.records.cases import DraftRecord
from skillgauge.records.common import DryRunRecord
from skillgauge.records.explain import ExplainedSkill
from skillgauge.records.grouping import grouped
from skillgauge.records.saved import is_partial
from skillgauge.settings.errors import BadInput
from skillgauge.store.database import Store
from skillgauge.store.runs import recent_runs, saved_record
from skillgauge.text.phrases import command

_RUNS_SEARCHED = 100


def draft_untested(target: Target, run_options: RunOptions) -> DraftRecord | DryRunRecord:
    """Write cases for the untested instructions.

    Also write the cases that `explain` drafted. It stops using those once a skill has a case file.
    """
    suite, drafts, explained = load_tasks(target), {}, grouped(_explained(target), lambda pair: pair[0])
    if not explained:
        raise BadInput(f"nothing is known to be untested; run {command('explain', target.root)} on today's text first")
    for skill, pairs in explained.items():
        *_, row = rows = [row for _, row in pairs]
        if rules := [rule["text"] for rule in row["instructions"] if rule["untested_because"] == "no occasion"]:
            own = [case.prompt for case in suite.tasks if case.skill is skill]
            earlier = [] if own else next((past["drafted"] for past in reversed(rows) if past["drafted"]), [])
            existing = [*own, *(task["prompt"] for task in earlier)]
            calls = (event for run in row["runs"] for event in run["events"] if event["title"] == "Bash")
            has_shell = any(calls) and not any(run["hindrances"] for run in row["runs"])
            count = min(len(rules), DRAFTED_CASES)
            question = tasks_question(skill, rules, count, existing=existing, has_shell=has_shell)
            drafts[skill] = Drafting(question=question, earlier_tasks=earlier, has_triggers=False)
    if not drafts:
        raise BadInput("`explain` found no instruction that lacks a case, so there is nothing to draft")
    return write_drafts(target, drafts, [case.prompt for case in suite.tasks], run_options)


def _explained(target: Target) -> Iterator[tuple[Skill, ExplainedSkill]]:
    """Yield the explanations of each skill's present text, the latest last."""
    by_path = {str(skill.folder): skill for skill in target.skills}
    with Store(create=False) as store:
        for run in reversed(recent_runs(store, None, _RUNS_SEARCHED, "explain")):
            record = saved_record(store, run["id"])
            for row in record["skills"] if record and record["command"] == "explain" and not is_partial(record) else ():
                skill = by_path.get(row["path"])
                if skill and row["text_key"] == skill.text_key and any(not run["reason"] for run in row["runs"]):
                    yield skill, row
