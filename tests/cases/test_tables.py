"""cases.tsv and CSV, as people type them and spreadsheets save them."""

import pytest

from workshop import write

CLEAN = [("Fill this in", "pdf-forms", True), ("What is 2 + 2?", None, False)]


@pytest.mark.parametrize(
    "text",
    [
        "Fill this in\tpdf-forms\nWhat is 2 + 2?\tnone\n",
        "\ufeffFill this in\tpdf-forms\r\n\t\r\n\r\nWhat is 2 + 2?\tNone",
        "Fill this in\tpdf-forms\rWhat is 2 + 2?\tnone\r",
        "# prompt, expected\n  # Make a deck\tslides\nFill this in\tpdf-forms  # easy\nWhat is 2 + 2?\tnone\t# sums\n",
        '"# one, two"\t\nFill this in\t/pdf-forms\nWhat is 2 + 2?\tNONE\n',
        " Fill this in \t\t\t demo:pdf-forms \nWhat is 2 + 2?\tnone\ta note\n",
        "Fill this in    pdf-forms  # easy\nWhat is 2 + 2?  none\n",
        "Prompt\tExpected skill\nFill this in\tPDF-Forms\nWhat is 2 + 2?   none\n",
        "prompt\t\t\texpected\nFill this in\tpdf-forms\nprompt\t\t\texpected\nWhat is 2 + 2?\tnone\n",
        "Our cases\t\t\n\t\t\n#\tSkill\tPrompt\n1\tpdf-forms\tFill this in\n2\tnone\tWhat is 2 + 2?\n",
        "```tsv\nFill this in\tpdf-forms\nWhat is 2 + 2?\tnone\n```\n",
        "pdf-forms\tFill this in\nnone\tWhat is 2 + 2?\n",
        "Fill this in;pdf-forms\nWhat is 2 + 2?;none\n",
        'sep=,\nquery,Should trigger?,skill\n"Fill this in",Yes,pdf-forms\n"What is 2 + 2?",FALSE,\n',
    ],
)
def test_a_saved_or_typed_file_reads_like_a_clean_one(plugin, cases, warnings, text):
    write(plugin / "evals/cases.tsv", text)
    assert cases(plugin) == CLEAN
    assert warnings(plugin) == []


@pytest.mark.parametrize(
    ("cell", "prompt"),
    [
        ("Fix issue #12 # now", "Fix issue #12 # now"),
        ('"Done" is missing', '"Done" is missing'),
        ('"Done" and "Next"', '"Done" and "Next"'),
        ('"An unclosed quote', '"An unclosed quote'),
        ('"Say ""hi"", twice"', 'Say "hi", twice'),
        ('"Two\n# lines"', "Two\n# lines"),
        ("a, b; c,  slides", "a, b; c,  slides"),
        ("請求書を記入して", "請求書を記入して"),
    ],
)
def test_a_prompt_keeps_its_punctuation(plugin, cases, cell, prompt):
    write(plugin / "evals/cases.tsv", f'{cell}\tpdf-forms\nA screen of 5"\tnone\n')
    assert cases(plugin) == [(prompt, "pdf-forms", True), ('A screen of 5"', None, False)]


def test_a_third_cell_can_make_a_negative(plugin, cases):
    write(plugin / "evals/cases.tsv", "Read this\tslides\tFALSE\nSign this\tno\tpdf-forms\n")
    assert cases(plugin) == [("Read this", "slides", False), ("Sign this", "pdf-forms", False)]


def test_a_line_that_may_be_a_case_is_not_skipped_in_silence(plugin, cases, warnings):
    write(plugin / "evals/cases.tsv", "Cases for March\n#12 is broken\tslides\nFill this in\tpdf-forms\n")
    assert cases(plugin) == CLEAN[:1]
    title, comment = warnings(plugin)
    assert title.startswith("evals/cases.tsv:1: read as a title")
    assert comment.startswith("evals/cases.tsv:2: read as a comment")


def test_every_fault_is_listed_with_its_line(plugin, faults):
    write(plugin / "evals/cases.tsv", '"Two\nlines"\tslides\nA deck\tslids\nMake some slides\nNo label\t\n')
    assert faults(plugin) == [
        'evals/cases.tsv:3: unknown skill "slids"; did you mean "slides"?',
        "evals/cases.tsv:4: no tab between the prompt and the expected skill; write prompt<TAB>skill",
        "evals/cases.tsv:5: no tab between the prompt and the expected skill; write prompt<TAB>skill",
    ]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("true,Hello, world", "more cells than the header has"),
        (",Hello", "the case has no label"),
        ("maybe,Hello", 'cannot read the label "maybe"'),
        ("true,", "the case has no prompt"),
    ],
)
def test_a_bad_row_under_a_header_is_a_fault(plugin, faults, row, cause):
    write(plugin / "skills/slides/eval.csv", f"should_trigger,prompt\ntrue,A deck\n{row}\n")
    [fault] = faults(plugin)
    assert fault.startswith(f"skills/slides/eval.csv:3: {cause}")


def test_a_slash_command_with_a_misspelt_skill_is_not_read_backwards(plugin, faults):
    write(plugin / "evals/cases.tsv", "/slides\tslids\n")
    assert 'unknown skill "slids"' in faults(plugin)[0]


def test_a_long_list_of_faults_is_cut(plugin, faults):
    write(plugin / "evals/cases.tsv", "".join(f"A deck\tskill-{n}\n" for n in range(50)))
    assert faults(plugin)[20:] == ["and 30 more faults"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Café\tslides\n".encode("cp1252"), "is not UTF-8"),
        ("A deck\tslides\n".encode("utf-16-le"), "UTF-16"),
        ("sha\trepo\tfile\tbug\nab12\tx\ty.py\toff by one\n", "no known shape"),
        ("x" * (5 * 1024 * 1024 + 1), "limit of 5 MB"),
        ("a b\tnone\n" * 100_001, "limit of 100,000 cases"),
    ],
    ids=["windows-1252", "utf-16", "other data", "too large", "too many"],
)
def test_a_file_that_cannot_be_cases_is_refused(plugin, faults, content, cause):
    write(plugin / "evals/cases.tsv", content)
    [fault] = faults(plugin)
    assert cause in fault
