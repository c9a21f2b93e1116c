import pytest

from skillgauge.checks.asking import only_asks

ANSWER = "The release moves to Friday, and the three open tickets are listed below with their owners. " * 6
DETAILS = "".join(
    f"{n}. **Point {n}**: the audience, the tone and the length that you have in mind\n" for n in range(9)
)


@pytest.mark.parametrize(
    "reply",
    [
        "Staff or customers?",
        "Happy to help. **Who is it for?** Staff get the short form.\n\nThen I will write it.",
        f"Before I start, I need a few details:\n\n{DETAILS}\nOnce I have these, I will draft it.",
        "Please tell me which team owns it.",
        "Title: Login is broken on Safari\n\nShall I file it?",
        "対象は社員ですか、お客様ですか。",
        "请问是给员工还是客户？",
    ],
)
def test_these_wait_for_an_answer(reply):
    assert only_asks(reply)


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "Lyon. Anything else?",
        "It is 41. Would you like me to explain?",
        f"{ANSWER}\n\nIs Friday right for you?",
        f"Why does it fail?\n\n{ANSWER}",
        "See https://example.test/?q=1 for the answer.",
        "```\nx = a ?\n```",
    ],
)
def test_these_answer(reply):
    assert not only_asks(reply)
