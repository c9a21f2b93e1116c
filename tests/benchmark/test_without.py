import pytest

from responders import call, load_then
from skillgauge.benchmark.without import reduced
from skillgauge.catalog.discover import discover
from skillgauge.settings.errors import BadInput
from workshop import make_plugin, make_skill, write

BODY = """# Spell

## The **word**

Answer with abracadabra.

### Notes

```sh
## Style
```

## Style

Be brief, and see references/tone.md.

## Notes
"""
JSON = ("--runs", 1, "--format", "json")


@pytest.fixture
def skill(tmp_path):
    folder = make_skill(make_plugin(tmp_path / "p") / "skills/spell", body=BODY)
    write(folder / "references/tone.md", "Whisper.")
    rows = [{"prompt": f"Cast {n}", "assertions": [{"type": "regex", "pattern": "magic"}]} for n in range(5)]
    write(folder / "evals/evals.json", {"evals": rows})
    return folder


def test_a_part_is_a_heading_with_all_under_it_or_a_path(skill):
    (whole,) = discover(skill).skills
    less = reduced(whole, ["the word", "references"])
    assert less.skill.front.body == BODY[: BODY.index("## The")] + BODY[BODY.rindex("## Style") :]
    assert (less.files, less.skill.description) == ((skill / "references/tone.md",), whole.description)
    assert reduced(whole, ["## Notes"]).skill.front.body == BODY.removesuffix("## Notes\n")
    with pytest.raises(BadInput, match="more than one part"):
        reduced(whole, ["Notes"])


def body_without(skill, body, part):
    (whole,) = discover(make_skill(skill, body=body)).skills
    return reduced(whole, [part]).skill.front.body.strip()


@pytest.mark.parametrize(
    "inner",
    [
        "<example>\n# Report\n</example>",
        'Like so: <good-example kind="a">\n\n<b>x</b>\n\n## Steps\n\n</good-example>\n---',
        "<!--\n## Old\n-->",
        "> ## Warning\n> Hot",
        "- ## First\n- Second\n\n  ## Third",
        "Write `<end>`, a <end> tag or\n<name>\n```\n<end>\n```",
    ],
)
def test_only_a_heading_of_the_document_ends_a_section(skill, inner):
    rest = "## End\nClose with </end>"
    assert body_without(skill, f"## Steps\n\n{inner}\n\nDo it.\n\n{rest}", "Steps") == rest


def test_a_section_inside_tags_ends_with_them(skill):
    body = "<steps>\n## One\na\n## Two\nb\n</steps>\nAlways."
    assert body_without(skill, body, "One") == body.replace("## One\na\n", "")
    assert body_without(skill, body, "Two") == body.replace("## Two\nb\n", "")


def test_a_parent_chooses_between_headings_of_one_name(skill):
    body = "## A\n### Example\na\n## B\n### Example\nb\n## #1 rule\n## x > y"
    with pytest.raises(BadInput, match='write "A > Example" or "B > Example", or rename one'):
        body_without(skill, body, "### Example")
    with pytest.raises(BadInput, match="spell; rename one"):
        body_without(skill, "## A\n## A", "A")
    for part, cut in (("B > Example", "### Example\nb\n"), ("#1 rule", "## #1 rule\n"), ("x > y", "\n## x > y")):
        assert body_without(skill, body, part) == body.replace(cut, "")


def test_only_text_counts_as_tokens(skill):
    write(skill / "references/logo.png", b"\x89PNG\r\n\x1a\n\0" * 1000)
    assert reduced(discover(skill).skills[0], ["references"]).removed_bytes == len("Whisper.")


def test_an_unknown_part_is_refused_with_the_nearest_names(run, api, skill):
    ran = run("benchmark", skill, "--without", "Styel")
    assert (ran.code, 'the nearest are "Style"' in ran.err, api.requests) == (2, True, [])


def test_the_uplift_is_what_a_section_adds_and_shards_and_reuse_come_with_it(run, api, skill, tmp_path):
    api.respond = load_then(lambda request: {"text": "magic" if "abracadabra" in request.raw else "plain"})
    flags = ("benchmark", skill, "--without", "The word")
    shards = [write(tmp_path / f"{n}.json", run(*flags, *JSON, "--shard", f"{n}/2").out) for n in (1, 2)]
    assert all("demo:spell" in request.skills for request in api.requests)
    record = run("merge", *shards, "--format", "json").json
    assert (record["skills"][0]["uplift"]["mean"], record["without"]) == (1, {"parts": ["The word"], "tokens": 30})

    api.requests = []
    said = run(*flags, "--runs", 1).said
    assert ("The word" in said, "30 tokens" in said, api.requests) == (True, True, [])


def test_a_file_that_is_left_out_on_purpose_hinders_no_run(run, api, skill):
    def read_the_tone(request):
        if len(request.results) == 1:
            folder = request.raw.partition("Base directory for this skill: ")[2].partition("\\n")[0]
            return call("Read", file_path=f"{folder}/references/tone.md")
        return {"text": "magic" if "Whisper" in request.raw else "plain"}

    api.respond = load_then(read_the_tone)
    [row] = run("benchmark", skill, "--without", "references/tone.md", *JSON).json["skills"]
    assert (row["uplift"]["verdict"], row["cases"][0]["runs"]["without_skill"][0]["hindrances"]) == ("helps", [])
