"""From an unattended run's record, and the runs before it, to the alarms that are open."""

import os
from collections.abc import Iterator, Sequence

from skillgauge.catalog.skill import Skill
from skillgauge.catalog.target import Target
from skillgauge.records.common import SkillRef, label_of
from skillgauge.records.score import EvaluateRecord, first_fix
from skillgauge.records.trigger import TriggerCaseRow
from skillgauge.records.watch import Alarm, AlarmKind, Sample, SampledCase
from skillgauge.settings.digest import digest
from skillgauge.store.database import Store
from skillgauge.store.watched import (
    alarm_states,
    forget_samples,
    move_samples,
    past_samples,
    sampled_skills,
    save_sample,
)
from skillgauge.trigger.evidence import history_of
from skillgauge.trigger.verdict import has_too_few
from skillgauge.watch.regression import changes, flipped, regressed

_NOTHING_CHANGED = "Nothing changed in the skills, the cases, the model's id or Claude Code; the model itself may have"


def alarm(kind: AlarmKind, text: str, skill: SkillRef | None = None) -> Alarm:
    name, path = (skill["name"], skill["path"]) if skill else (None, None)
    return Alarm(kind=kind, key=f"{kind} {path or ''}", text=text, skill=name, path=path, flipped=[], changes=[])


def is_cut_short(record: EvaluateRecord) -> bool:
    """Tell whether an outage or a limit ended the trigger cases early. Such a run is no regression and no baseline."""
    return record["trigger"] is not None and has_too_few(record["trigger"]["summary"])


def open_alarms(
    store: Store, target: Target, record: EvaluateRecord, before: Sequence[Alarm], *, accept: bool
) -> list[Alarm]:
    """Return the alarms that are open after a run, and save its samples. `accept` starts each baseline anew."""
    key, samples = str(target.root), {} if is_cut_short(record) else _samples(target, record)
    before = [*before, *_follow_moves(store, target)]
    for path in samples if accept else ():
        forget_samples(store, key, path)
    # Trials mid-session and at the first prompt are never compared, so neither kind closes the other's regression.
    mid_session = record.get("mid_session", False)
    waiting = set() if accept else regressions_of_kind(store, target, before, mid_session=not mid_session)
    samples = {path: sample for path, sample in samples.items() if path not in waiting}
    before = [_with_how_to_close(old, mid_session=not mid_session) if old["path"] in waiting else old for old in before]
    pasts = {
        path: [past for past in past_samples(store, key, path) if past["mid_session"] == mid_session]
        for path in samples
    }
    p_values = regressed(samples, pasts, [str(old["path"]) for old in before if old["kind"] == "regression"])
    for path in samples.keys() - p_values.keys():  # an open regression freezes its baseline
        save_sample(store, record["run"], key, path, samples[path])

    def explained(found: Alarm) -> Alarm:
        path = str(found["path"])
        sample, good = samples.get(path), next((past for past in pasts.get(path, ()) if past["passed"]), None)
        if sample is None or (sample["passed"] and path not in p_values):
            return found
        causes = (list(changes(sample, good)) or [_NOTHING_CHANGED]) if good else []
        return {**found, "flipped": flipped(sample, good), "changes": causes}

    alarms = list(_validation_alarms(record))
    for row in record["skills"]:
        if (p_value := p_values.get(row["path"])) is not None:
            text = f"{label_of(row)} does worse than in its last runs (p = {p_value:.2g})"
            alarms.append(explained({**alarm("regression", text, row), "mid_session": mid_session}))
        if not row["meets_gate"] and not row["load_problem"]:
            detailed, problem = explained(alarm("gate", "", row)), first_fix(row)["problem"]
            if detailed["flipped"] and "K1" in row["floors"]:
                problem = "it fails its trigger cases"
            elif "K1" in row["floors"] and row["path"] in samples and samples[row["path"]]["passed"]:
                problem += f". {first_fix(row)['fix']}"  # another kind of run failed, and the fix names it
            text = f"{label_of(row)} scores {int(row['score'])}, under {record['gate']:g}: {problem}"
            alarms.append({**detailed, "text": text} if p_value is None else alarm("gate", text, row))
    # What this run did not look at stays as it was.
    present, scored = {str(skill.folder) for skill in target.group_of}, {row["path"] for row in record["skills"]}
    unsampled, unscored = present - samples.keys(), present - scored
    alarms += [old for old in before if old["path"] in (unsampled if old["kind"] == "regression" else unscored)]
    if record["verdict"] == "fail" and not alarms:
        alarms.append(alarm("gate", "The trigger cases are under the threshold"))
    if record["verdict"] == "unmeasured" or is_cut_short(record):
        gaps = "; ".join(dict.fromkeys(gap["reason"] for gap in record["not_measured"]))
        alarms.append(alarm("unmeasured", f"The run could not measure: {record['stopped'] or gaps}"))
    return alarms


def regressions_of_kind(store: Store, target: Target, alarms: Sequence[Alarm], *, mid_session: bool) -> set[str]:
    """Return the paths of the skills whose open regression was measured mid-session, or else at the first prompt."""

    def kind(found: Alarm) -> bool | None:
        """An alarm of an earlier release does not say, and is of the kind of its frozen baseline."""
        latest = past_samples(store, str(target.root), str(found["path"]))[:1]
        return found.get("mid_session", latest[0]["mid_session"] if latest else None)

    present = {str(skill.folder) for skill in target.group_of}
    regressions = (found for found in alarms if found["kind"] == "regression" and found["path"] in present)
    return {str(found["path"]) for found in regressions if kind(found) == mid_session}


def _with_how_to_close(found: Alarm, *, mid_session: bool) -> Alarm:
    how = (
        f"It stays open until a watch with {'--mid-session' if mid_session else '--no-mid-session'} passes, or --accept"
    )
    is_due = found["kind"] == "regression" and how not in found["changes"]
    return {**found, "changes": [*found["changes"], how]} if is_due else found


def _follow_moves(store: Store, target: Target) -> Iterator[Alarm]:
    """Give each renamed or moved skill its earlier samples, and yield its open regression under the new name."""
    key, sampled = str(target.root), dict.fromkeys(sampled_skills(store))
    for skill in (skill for skill in target.group_of if (key, str(skill.folder)) not in sampled):
        gone = {evidence.skill.path for evidence in history_of(store, skill) if evidence.skill.is_gone}
        if earlier := next(((root, path) for root, path in sampled if gone and os.path.realpath(path) in gone), None):
            move_samples(store, earlier, key, str(skill.folder))
            state = alarm_states(store).get(earlier[0])
            for old in state["open"] if state else ():
                if (old["kind"], old["path"]) == ("regression", earlier[1]):
                    renamed = alarm("regression", old["text"], SkillRef(name=skill.name, path=str(skill.folder)))
                    yield {**old, **renamed, "flipped": old["flipped"], "changes": old["changes"]}


def _validation_alarms(record: EvaluateRecord) -> Iterator[Alarm]:
    for row in (None, *record["skills"]):
        if failing := [finding for finding in (row or record)["findings"] if finding["fails"]]:
            places = (f"{os.path.relpath(row['file'], record['target'])}: {row['message']}" for row in failing)
            found = alarm("validation", f"Validation failed. {'; '.join(places)}", row)
            yield {**found, "key": " ".join([found["key"], *sorted({finding["rule"] for finding in failing})])}


def _samples(target: Target, record: EvaluateRecord) -> dict[str, Sample]:
    """Return, by path, how each skill that was measured did on its own cases and on those that expect no skill."""
    if not (triggers := record["trigger"]):
        return {}
    skills, samples = {str(skill.folder): skill for skill in target.skills}, dict[str, Sample]()
    for row in (row for row in triggers["skills"] if row["status"] in ("pass", "fail") and row["path"] in skills):
        skill = skills[row["path"]]
        cases = [
            _case(case, row["group"], row["name"])
            for case in triggers["cases"]
            if case["path"] == row["path"]
            or (not case["path"] and any(trial["group"] == row["group"] for trial in case["trials"]))
        ]
        samples[row["path"]] = {
            "passed": row["status"] == "pass",
            "cases": cases,
            "description": skill.listing_text,
            "siblings": _siblings(target, skill),
            "listing": row["listing"],
            "model": ", ".join(triggers["models_answered"]),
            "cli_version": record["cli_version"],
            "mid_session": record.get("mid_session", False),
        }
    return samples


def _case(case: TriggerCaseRow, group: str, name: str) -> SampledCase:
    """Return how a case went for one skill.

    A `none` case has trials in each group that it covers, and is wrong only for the skill that fired.
    """
    positive = case["should_trigger"]
    calls = [trial["fired"] for trial in case["trials"] if trial["group"] == group]
    rights = [(name in fired) == positive for fired in calls]
    if case.get("alternatives"):
        rights = [trial["right"] for trial in case["trials"]]
    wrong: list[str] = next((fired for fired, right in zip(calls, rights, strict=True) if not right), [])
    passed = None if case["status"] == "unmeasured" else 2 * sum(rights) > len(rights)
    sampled = SampledCase(prompt=case["prompt"], positive=positive, first=rights[:2], passed=passed, fired=wrong)
    return {**sampled, "scene": case["scene"]} if "scene" in case else sampled


def _siblings(target: Target, skill: Skill) -> dict[str, str]:
    return {other.name: digest(other.listing_text)[:8] for other in target.group_of[skill].skills if other is not skill}
