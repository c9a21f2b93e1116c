"""The listing, taken from the real CLI while logged out."""

from workshop import make_plugin, make_skill

SMALL = ("--model", "claude-haiku-4-5")


def crowd(root, chars):
    return make_plugin(
        root, {f"s{n}": f"Use when topic{n} comes up. {'word ' * 200}"[:chars].strip() for n in range(8)}
    )


def test_following_the_advice_makes_every_description_fit(run, tmp_path):
    ran = run("listing", crowd(tmp_path, 900), *SMALL, "--format", "json")
    (listing,) = ran.json["listings"]
    assert (ran.code, listing["budget_chars"]) == (1, 8000)
    assert "dropped" in {skill["status"] for skill in listing["skills"]}
    assert run("listing", crowd(tmp_path, listing["shorten_to_chars"] + 20), *SMALL).code == 1
    assert run("listing", crowd(tmp_path, listing["shorten_to_chars"]), *SMALL).code == 0


def test_a_large_model_has_room_and_still_cuts_a_long_description(run, tmp_path):
    make_skill(crowd(tmp_path, 900) / "skills/wordy", extra=f"when_to_use: {'often ' * 300}")
    ran = run("listing")
    assert "receives 8 of 9 descriptions in full, 1 cut" in ran.said
    assert "of 30,000 characters" in ran.said
    assert "- demo:s0: Use when topic0" in run("listing", "--full").out


def test_evaluate_warns_while_logged_out(run, tmp_path):
    skills = run("evaluate", crowd(tmp_path, 900), *SMALL, "--format", "json").json["skills"]
    assert "description-dropped" in [finding["rule"] for finding in skills[-1]["findings"]]


def test_a_login_is_not_used(run, api, office):
    assert (run("listing", office).code, api.requests) == (0, [])
