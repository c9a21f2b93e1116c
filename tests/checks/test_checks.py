"""The checks that code makes, from their typed form to a grade."""

import hashlib
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from skillgauge.cases.graders import typed_check
from skillgauge.checks.by_code import run_check
from skillgauge.checks.output import Output
from skillgauge.text import bounded
from stand_in import Handler, StandIn
from workshop import REPOSITORY, write

HASH = hashlib.sha256(b'{"n": 1}').hexdigest()
CALLS = [
    {"name": name, "input": arguments, "refused": name == "Bash", "failed": False, "result": "", "said_before": ""}
    for name, arguments in (
        ("Bash", {"command": "ls"}),
        ("Read", {"file_path": "in.txt"}),
        ("Write", {"file_path": "out/é.json"}),
    )
]


def test_a_call_of_a_tool_that_is_not_there_passes_nothing(tmp_path):
    error = "<tool_use_error>Error: No such tool available: mcp__tracker__create</tool_use_error>"
    calls = [CALLS[1] | {"name": "mcp__tracker__create", "failed": True, "result": error}]
    check = typed_check({"type": "tool_used", "tool": "mcp__tracker__create"}, read=None, warn=None)
    graded = run_check(check, Output(folder=tmp_path, reply="", calls=calls))
    assert (graded.passed, "absent" in graded.evidence) == (False, True)


@pytest.fixture
def grade(tmp_path):
    write(tmp_path / "out/é.json", '{"n": 1}')
    write(tmp_path / "in.txt", "one\r\n\r\ntwo three\r\n")

    def grade(kind, reply="", **keys):
        check = typed_check({"type": kind, **keys}, read=None, warn=lambda warning: None)
        return run_check(check, Output(folder=tmp_path, reply=reply, calls=CALLS, created=("out/é.json",)))

    return grade


@pytest.mark.parametrize(
    "kind, keys, passed, evidence",
    [
        ("file_exists", {"path": "**/*.json"}, True, "wrote out/é.json"),
        ("file_exists", {"path": "out/?.json"}, True, "wrote out/é.json"),
        ("file_exists", {"path": "out/(é).*"}, False, "Nothing fits"),
        ("file_exists", {"path": "*.json"}, False, "Nothing fits"),
        ("file_exists", {"path": "in.txt"}, False, "Nothing fits"),
        ("file_exists", {"path": "out/*", "exists": False}, False, "wrote out/é.json"),
        ("regex", {"pattern": "a", "match": "count:2", "reply": "a a a"}, False, "3 times"),
        ("regex", {"pattern": "a", "min": 3, "reply": "a a a"}, True, "at least 3 times"),
        ("regex", {"pattern": "^one$", "flags": "m", "path": "in.txt"}, True, 'first as "one"'),
        ("regex", {"pattern": "a", "match": "not_contains", "path": "gone"}, False, "no file gone"),
        ("regex", {"pattern": '"name":"Read"', "target": "trace"}, True, "the transcript"),
        ("regex", {"pattern": "(", "match": "not_contains"}, None, "unbalanced parenthesis"),
        ("min_length", {"min": 3, "unit": "words", "path": "in.txt"}, True, "Counted 3 words"),
        ("min_length", {"min": 3, "unit": "lines", "path": "in.txt"}, False, "Counted 2 lines"),
        ("min_length", {"min": 3, "reply": "数据   "}, False, "Counted 2 characters"),
        ("json_schema", {"schema": {"required": ["m"]}, "path": "out/é.json"}, False, "'m' is a required"),
        ("json_schema", {"schema": {"type": "array"}, "reply": "Here:\n```json\n[1]\n```"}, True, "fits"),
        ("json_schema", {"schema": {}, "reply": "NaN"}, False, "no valid JSON"),
        ("json_schema", {"schema": {"type": "list"}, "reply": "[]"}, None, "schema is not valid"),
        ("sha256", {"path": "out/é.json", "reply": f"`{HASH.upper()}`"}, True, HASH),
        ("sha256", {"path": "in.txt", "reply": HASH}, False, f"the reply gives {HASH}"),
        ("tool_used", {"tool": "Bash"}, False, "not counting 1 refused"),
        ("tool_used", {"tool": "Bash", "max": 0}, True, "0 times"),
        ("tool_used", {"tool": "Write", "input_match": '"file_path":"out/é'}, True, "once"),
        ("tool_used", {"tool": "Read", "input_match": "json"}, False, "0 times"),
        ("tool_order", {"before": "Read", "after": "Write"}, True, "call 2"),
        ("tool_order", {"before": "Write", "after": "Read"}, False, "call 3"),
        ("tool_order", {"before": "Bash", "after": "Read"}, False, "Bash was refused"),
    ],
)
def test_grades(grade, kind, keys, passed, evidence):
    result = grade(kind, **keys)
    assert result.passed is passed and evidence in result.evidence


@pytest.mark.parametrize(
    "pattern, flags, text, matches",
    [
        (r"^\w+$", "", "é", False),
        (r"\d", "", "٣", False),
        (r"\bPDF\b", "", "这个PDF文件", True),
        ("a$", "", "a\n", False),
        ("É", "i", "é", True),
        (r"[\W]", "i", "skis", False),
        ("a[^]b", "", "a\nb", True),
        ("a{,2}", "", "a", False),
        (r"(?<q>')x\k<q>\/", "", "'x'/", True),
        (r"\ud83d\ude00\u{1F600}", "u", "😀😀", True),
        (r"^[\w-.]+$", "", "a-b.c", True),
        ("(?i)^é$", "m", "a\nÉ", True),
        (r"^\p{L}+$", "u", "é数", True),
        (r"\p{Script=Han}", "u", "éあ", False),
        (r"[\p{L}--[a-z]]", "v", "abc", False),
        (r"[\p{L}--[a-z]]", "v", "abC", True),
        (r"(?<=\$\s*)5", "", "$  5", True),
        ("(?i:a)b", "", "AB", False),
        (r"^[^\W_]+$", "i", "Skis", True),
        (r"[[_]\W]", "iv", "skis", False),
        (r"^[\W-x]+$", "i", "é-X😀", True),
        (r"\\A\\p{L}", "", r"\A\p{L}", True),
    ],
)
def test_patterns_mean_what_they_do_in_javascript(grade, pattern, flags, text, matches):
    assert grade("regex", text, pattern=pattern, flags=flags).passed is matches


@pytest.mark.parametrize(
    "pattern, text, count, first",
    [
        ("a*?", "aa", 3, ""),
        ("|a", "a", 2, ""),
        ("x*", "é😀", 3, ""),
        (r"\d+", "é数😀 12 é 3", 2, "12"),
        (".", "😀数", 2, "😀"),
        ("😀.", "\ud83d\ude00é", 1, "😀é"),
        ("\ud83d\ude00", "é😀", 1, "😀"),
        ("a.b", "\udc00é a\ud83db", 1, "a\ud83db"),
        (r"[\ud800-\udfff]", "😀\ufffd\udc00 \ud800", 2, "\udc00"),
        ("\ud83d", "\udc00 \ud83d", 1, "\ud83d"),
    ],
)
def test_matches_are_counted_and_quoted_by_character(pattern, text, count, first):
    assert bounded.count_matches(pattern, "", [text]) == [(count, first)]


@pytest.mark.parametrize(
    "pattern, flags, reason",
    [
        ("(", "", "unbalanced parenthesis"),
        (r"\Aa", "", r"\A is no anchor in JavaScript; write ^ or $"),
        (r"a\Z", "u", r"\Z is no anchor"),
        (r"\\\z", "", r"\z is no anchor"),
        (r"\p{L}", "", r"\p{L} needs the flag u"),
        ("(?P<a>a)", "", "invalid group"),
        ("a", "y", "the flag y is not supported"),
        ("a", "uv", "do not go together"),
        pytest.param("(" * 5000 + ")" * 5000, "", "too deeply nested", id="deep"),
        pytest.param("a|" * 100_000, "", "over 10,000 alternatives", id="wide"),
    ],
)
def test_a_broken_pattern_warns_when_read_and_is_unmeasured(tmp_path, pattern, flags, reason):
    warnings = []
    check = typed_check({"type": "regex", "pattern": pattern, "flags": flags}, read=None, warn=warnings.append)
    result = run_check(check, Output(folder=tmp_path, reply="a"))
    assert len(warnings) == 1 and reason in warnings[0]
    assert result.passed is None and reason in result.evidence


def test_a_broken_input_pattern_is_unmeasured_even_with_no_call(grade):
    assert grade("tool_used", tool="Edit", input_match="(", max=0).passed is None


def test_the_engine_is_not_loaded_before_a_pattern_needs_it():
    script = "import sys, skillgauge.cases.load, skillgauge.checks.by_code; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=REPOSITORY / "scripts", encoding="utf-8")
    assert "regress" not in loaded.split()


def test_a_pattern_that_never_ends_is_given_up_in_a_worker_thread(grade, monkeypatch):
    monkeypatch.setattr(bounded, "LIMIT_S", 0.2)
    with ThreadPoolExecutor() as threads:
        result = threads.submit(grade, "regex", "a" * 60 + "!", pattern="^(a+)+$").result()
    assert result.passed is None and "took over 0.2 s" in result.evidence


def test_a_remote_reference_is_not_fetched(grade, monkeypatch):
    fetched = []
    monkeypatch.setattr(Handler, "do_GET", lambda self: (fetched.append(self.path), self.send(200, "{}")))
    with StandIn() as server:
        result = grade("json_schema", "1", schema={"$ref": f"{server.url}/schema.json"})
    assert result.passed is None and "nothing is fetched" in result.evidence and not fetched


def test_a_binary_file_is_not_searched(grade, tmp_path):
    write(tmp_path / "a.odt", b"PK\x03\x04\0\0")
    results = [grade("regex", pattern=pattern, path="a.odt") for pattern in ("Invoice", "PK")]
    assert [result.passed for result in results] == [None, None] and "a.odt is a binary file" in results[0].evidence
