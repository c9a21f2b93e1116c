"""The prompts in agents/, their replies, and finding what they quote."""

import json
import re

import jsonschema
import pytest

from skillgauge.experiment.prompts import lines_of, system_prompt
from skillgauge.records.replies import AGENTS
from skillgauge.records.schemas import schema

TEXT = "# Plan\nat base **two**\nPrice: TBD, 未定\n***\nRun the\n*tests*. Run the tests."


@pytest.mark.parametrize(
    "quote, lines",
    [
        ("TBD", [3]),
        ("`TBD`", [3]),
        ("未定", [3]),
        ("#", [1]),
        ("***", [4]),
        ("Run the tests", [5, 6]),
        ("tb", []),
        ("__", []),
        (" ", []),
    ],
)
def test_a_true_quote_of_any_length_is_found(quote, lines):
    assert lines_of(quote, TEXT) == lines


@pytest.mark.parametrize("agent", AGENTS.values())
def test_a_prompt_shows_the_reply_that_is_asked_for_and_none_asks_for_reasoning(agent):
    jsonschema.validate(
        json.loads(re.findall(r"```json\n(.*?)```", system_prompt(agent), re.DOTALL)[-1]), schema(agent)
    )
    assert '"reasoning"' not in json.dumps(schema(agent))
