import json

import pytest
from jsonschema import Draft202012Validator

from skillgauge.records.schemas import NAMES, schema
from skillgauge.settings.schemas import violation
from workshop import REPOSITORY


@pytest.mark.parametrize("name", NAMES)
def test_each_is_a_schema_that_refuses_something(name):
    Draft202012Validator.check_schema(schema(name))
    assert violation({"schema_version": "x"}, schema(name))


def test_every_prompt_has_a_reply_type():
    assert {file.stem for file in (REPOSITORY / "agents").rglob("*.md")} < set(NAMES)


def test_the_command_lists_prints_and_guesses(run, office):
    assert "cases-list" in run("schema").out.split()
    printed, record = (
        json.loads(run("schema", "cases", "list").out),
        run("cases", "list", office, "--format", "json").json,
    )
    assert (violation(record, printed), bool(violation(record | {"cases": [{}]}, printed))) == (None, True)
    wrong = run("schema", "scor")
    assert (wrong.code, 'did you mean "score"' in wrong.err) == (2, True)
