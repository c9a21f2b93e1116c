"""YAML that cuts a text short, in each kind of case file."""

import pytest

from skillgauge.cases.load import load_all
from skillgauge.catalog.discover import discover
from skillgauge.settings.errors import BadInput
from workshop import write

GRADER = "graders: [{type: tool_used, tool: Skill}]\n"
CUT = [
    ("cases.yaml", "- should_trigger: true\n  query: Post it in #general\n", 2),
    ("cases.yaml", "- should_trigger: true\n  query: 請求書 #急ぎ\n", 2),
    ("cases.yaml", "- should_trigger: true\n  query: Find order # 4521\n", 2),
    ("cases.yaml", "- should_trigger: true\n  query: Fill the form\n    from issue #12\n", 2),
    ("cases.yaml", "should_trigger:\n\n  - Fix #12\n", 3),
    ("cases.yaml", "- {should_trigger: true, query: Yes, please do}\n", 1),
    ("cases.yaml", "history:\n- role: user\n  content: See #12\nshould_trigger: [Go]\n", 3),
    ("evals.yaml", "- prompt: Go\n  assertions:\n    - The title is #ff0000\n", 3),
    ("evals.yaml", "- prompt: Go\n  assertions:\n    - type: regex\n      pattern: Closes #\\d+\n", 4),
    ("evals.yaml", "- prompt: Go\n  expected_output: It cites PR #7\n", 2),
    ("trigger_tests.yaml", "should_trigger_prompts:\n  - prompt: Fix issue #12\n", 2),
    ("promptfooconfig.yaml", "providers: [a]\ntests:\n- vars:\n    prompt: Fix issue #12\n", 4),
    ("promptfooconfig.yaml", "providers: [a]\nprompts:\n- Fix {{a}} in #12\ntests:\n- vars: {a: b}\n", 3),
    ("slides.eval.yaml", "tasks:\n- prompt: Fix issue #12\n  activates: [slides]\n", 2),
    ("eval.yaml", "stimuli:\n- prompt: Go\n  rubric:\n  - Names issue #12\n", 4),
    ("eval.yaml", "tasks:\n- instruction: Fix issue #12\n", 2),
    ("deck/case.yaml", f"execution:\n  prompt: Fix issue #12\n{GRADER}", 2),
]


def remarks(plugin):
    try:
        suite = load_all(discover(plugin))
    except BadInput as error:
        return str(error)
    assert not suite.triggers and not suite.tasks
    return "\n".join(suite.warnings)


@pytest.mark.parametrize(("name", "text", "line"), CUT)
def test_text_that_may_have_lost_its_end_never_runs(plugin, name, text, line):
    write(plugin / "skills/slides/evals" / name, text)
    said = remarks(plugin)
    assert f"{name}:{line}: " in said and "put the text in quotes" in said


def test_so_it_is_in_the_frontmatter_of_a_grader(plugin):
    write(plugin / "skills/slides/evals/deck/prompt.md", "Make a deck")
    write(plugin / "skills/slides/evals/deck/graders/a.md", "---\ntype: llm\ncriteria: Cites issue #12\n---\n")
    assert 'a.md:3: the file is left out: YAML ends "criteria" before "#12"' in remarks(plugin)


def test_comments_and_quoted_text_are_read_as_they_are(plugin, cases):
    text = """\
#cases for #12
- query: Make a deck # the usual request
  expected_skill: slides #not pdf-forms
  note: See issue #12
- query: Use C# and F#   #aligned
  should_trigger: true #1
- query: "Fix issue #12" #13
  should_trigger: true
  history:
  - role: user #first
    content: |
      Post in #general
- {query: Go, note: , should_trigger: true}
"""
    write(plugin / "skills/slides/evals/cases.yaml", text)
    assert [case[0] for case in cases(plugin)] == ["Make a deck", "Use C# and F#", "Fix issue #12", "Go"]


def test_the_command_names_the_line_and_the_limit(run, plugin):
    file = write(plugin / "evals/cases.yaml", "- query: Fill the form from issue #12\n  expected_skill: pdf-forms\n")
    ran = run("trigger", plugin)
    assert (
        ran.code,
        'cases.yaml:1: 1 case left out: YAML ends "query" before "#12"; put the text in quotes' in ran.said,
    ) == (2, True)
    write(file, "- [1, 2, 3]\n" * 70_000)
    ran = run("trigger", plugin, "--cases", file)
    assert (ran.code, "over the limit of 250,000" in ran.said) == (2, True)
