from skillgauge.report.html.markdown import markdown_steps
from skillgauge.text.masking import MASK, masked


def test_a_secret_that_an_escape_hides_is_masked_in_its_own_reply():
    hidden = "DB_PASSWORD&#61;correct9horse"
    assert masked(hidden) == hidden
    fine, secret = markdown_steps(["*Fine*", hidden])
    assert (fine, secret) == ([["p"], ["em"], "Fine", None, None], [["p"], f"DB_PASSWORD={MASK}", None])
