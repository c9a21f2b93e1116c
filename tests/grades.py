"""Grading without a scheduler."""

import pytest

from skillgauge.grading.grader import grade


class SilentJudge:
    def ask(self, questions):
        return (yield questions)


def graded_by_code(runs):
    steps = grade(SilentJudge(), runs)
    assert next(steps) == [], "no grader is asked"
    with pytest.raises(StopIteration) as end:
        steps.send([])
    return [row.grade for row in end.value.value]
