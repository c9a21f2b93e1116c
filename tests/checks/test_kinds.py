"""A new kind of check is one class and one registration."""

import json
import subprocess
import sys
from dataclasses import dataclass

import pytest

from grades import graded_by_code
from skillgauge.cases.convert import convert
from skillgauge.cases.load import load_all
from skillgauge.cases.written import cases_record
from skillgauge.catalog.discover import discover
from skillgauge.checks.check import Check
from skillgauge.checks.kinds import KINDS
from skillgauge.checks.output import Grade, Output
from skillgauge.checks.values import text_of
from skillgauge.grading.task_run import TaskRun
from workshop import REPOSITORY, make_plugin, write

SIGNED = {"type": "ends_with", "ending": "Regards", "weight": 2}


@dataclass(frozen=True, kw_only=True)
class EndsWith(Check):
    TYPE = "ends_with"
    KEYS = ("ending",)

    ending: str

    @classmethod
    def read(cls, fields, read_file):
        ending = text_of(fields, "ending")
        return cls(text=f'The reply ends with "{ending}"', ending=ending)

    def grade(self, output):
        return Grade(passed=output.reply.endswith(self.ending), evidence=f"It ends with {output.reply[-7:]}")


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Register the check, and return a function that gives a target and its suite for some assertions."""
    monkeypatch.setitem(KINDS, EndsWith.TYPE, EndsWith)
    plugin = make_plugin(tmp_path / "plugin", ["letters"])

    def load(*assertions):
        task = {"prompt": "Write to the bank", "assertions": assertions}
        write(plugin / "skills/letters/evals/evals.json", {"evals": [task]})
        target = discover(plugin)
        return target, load_all(target)

    return load


def test_a_new_check_is_read_and_listed(load):
    [case] = cases_record(*load(SIGNED))["cases"]
    assert case["checks"] == [
        {"type": "ends_with", "text": 'The reply ends with "Regards"', "weight": 2, "scored": True}
    ]


def test_a_typo_in_its_keys_is_a_fault(load):
    assert 'unknown key "endng"; did you mean "ending"' in str(load({"type": "ends_with", "endng": "Regards"}))


def test_it_is_graded(load, tmp_path):
    [case] = load(SIGNED)[1].tasks
    outputs = [Output(folder=tmp_path, reply=reply) for reply in ("Dear bank. Regards", "Dear bank.")]
    runs = [TaskRun(prompt=case.prompt, checks=case.checks, output=output) for output in outputs]
    assert [row["pass_rate"] for row in graded_by_code(runs)] == [1, 0]


def test_plugin_eval_reports_it_as_not_carried(load, tmp_path):
    record = convert(*load(SIGNED, "It is polite"), "plugin-eval", tmp_path / "out")
    [loss] = record["not_carried"]
    assert loss["what"] == 'the check "The reply ends with "Regards"": `claude plugin eval` has no such grader'


def test_skill_creator_keeps_it_for_skillgauge_to_read_back(load, tmp_path):
    target, suite = load(SIGNED)
    record = convert(target, suite, "skill-creator", tmp_path / "out")
    assert "not applied by skill-creator" in record["not_carried"][0]["what"]
    file = tmp_path / "out/evals.json"
    assert json.loads(file.read_bytes())["evals"][0]["expectations"] == ['The reply ends with "Regards"']
    assert load_all(target, [file]).tasks[0].checks == suite.tasks[0].checks


def test_listing_cases_loads_no_document_reader():
    script = "import sys, skillgauge.cases.load, skillgauge.cases.written; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=REPOSITORY / "scripts", encoding="utf-8")
    assert not {"skillgauge.checks.documents.reading", "openpyxl", "docx", "pptx", "pypdfium2"} & set(loaded.split())
