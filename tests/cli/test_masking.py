"""No secret reaches what a command prints, or a file that it writes for others."""

import base64
import io
import json
import random

from PIL import Image

from made_up_secrets import one_of_each, shows
from responders import call, in_steps
from skillgauge.cli.printing import CI_FORMATS
from workshop import commit_all, make_skill, write

_EVERY_KIND = one_of_each()
SAMPLES = {kind: _EVERY_KIND[kind] for kind in (*list(_EVERY_KIND)[::6], "AWS secret, bare", "private key")}
ALL_TEXTS = "\n\n".join(text for text, _ in SAMPLES.values())


def assert_masked(**texts):
    for name, text in texts.items():
        shown = [kind for kind, (_, secret) in SAMPLES.items() if shows(secret, text)]
        assert (shown, "credential" in text) == ([], True), name


def write_failing_cases(plugin):
    write(plugin / "evals/cases.tsv", "")
    write(plugin / "evals/triggers.json", [{"query": text, "expected_skill": "pdf"} for text, _ in SAMPLES.values()])


def test_failing_prompts_are_masked_in_every_format_and_file(run, api, office, tmp_path):
    write_failing_cases(office)
    # A reply is cut to 300 characters before it is saved, which is in the middle of what this one repeats.
    api.respond = lambda request: {"text": f"{'No. ' * 65}{request.prompt}"}
    commit_all(office)
    evaluate = ("evaluate", office, "--no-judge", "--no-validate", "--runs", 1, "--all")
    assert run(*evaluate, "--html", "a.html", "--save-json", "a.json").code == 1
    assert_masked(**{format: run(*evaluate, "--format", format).out for format in ("text", "json", *CI_FORMATS)})
    assert_masked(html=(tmp_path / "a.html").read_text(), saved=(tmp_path / "a.json").read_text())
    assert_masked(history=run("history", "--show", 1, "--format", "json").out)

    unmasked = json.loads((tmp_path / "a.json").read_text())
    for case, (text, _) in zip(unmasked["trigger"]["cases"], SAMPLES.values(), strict=True):
        case["prompt"] = text
    assert_masked(published=run("publish", write(tmp_path / "old.json", unmasked), "--since", "HEAD").out)
    assert_masked(log=run("publish", "none.json", "--log", write(tmp_path / "log", f"Error: {ALL_TEXTS}")).out)

    assert run(*evaluate, "--baseline", "baseline.json", "--update-baseline").code == 0
    baseline = (tmp_path / "baseline.json").read_text()
    assert len(json.loads(baseline)["failed_cases"]) == len(SAMPLES)
    assert not any(shows(text, baseline) for text, _ in SAMPLES.values())


def test_masked_shards_still_merge(run, api, office, tmp_path):
    write_failing_cases(office)
    api.respond = lambda request: {"skill": "demo:pdf"}
    shard = run("trigger", office, "--runs", 1, "--shard", "1/1", "--format", "json").out
    assert_masked(shard=shard)
    merged = run("merge", write(tmp_path / "1.json", shard), "--format", "json")
    assert (merged.code, merged.json["summary"]["passed"]) == (0, len(SAMPLES))


def test_what_a_task_said_and_wrote_is_masked_in_the_report_and_the_workspace(run, api, tmp_path):
    skill = make_skill(tmp_path / "notes", body=f"Read the notes.\n\n{SAMPLES['private key'][0]}\n")
    picture = io.BytesIO()
    Image.frombytes("L", (32, 32), random.Random(0).randbytes(1024)).save(picture, "PNG")
    task = {"prompt": ALL_TEXTS, "assertions": [{"type": "file_exists", "path": "notes.md"}]}
    write(skill / "evals/evals.json", {"evals": [task]})
    writes = (call("Write", file_path=name, content=ALL_TEXTS) for name in ("notes.md", "rows.csv", "chart.svg"))
    # The record keeps 200 characters of a refused call, which end in the middle of this secret.
    padding = " " * (185 - len(f'{{"file_path": "{tmp_path / "outside"}", "content": "'))
    refused = call("Write", file_path=str(tmp_path / "outside"), content=padding + SAMPLES["AWS secret, bare"][1])
    api.respond = in_steps(*writes, refused, {"text": f"{ALL_TEXTS}\n\nI was given sk-dummy"})
    record = run("benchmark", skill, "--runs", 1, "--format", "json").json
    # No tool of a task can write a picture, so one takes the place of an output.
    first_run = record["skills"][0]["cases"][0]["runs"]["with_skill"][0]
    write(tmp_path / first_run["folder"] / "rows.csv", picture.getvalue())

    ran = run("benchmark", skill, "--runs", 1, "--html", "a.html", "--export", "out", "--format", "json")
    page, files = (tmp_path / "a.html").read_text(), [file for file in tmp_path.glob("out/**/*.*") if file.is_file()]
    workspace = "".join(file.read_text(errors="replace") for file in files)
    chart = base64.b64decode(page.partition("data:image/svg+xml;base64,")[2].partition('"')[0]).decode()
    assert_masked(json=ran.out, html=page, workspace=workspace, chart=chart)
    assert first_run["refused"] and "sk-dummy" not in ran.out + page + workspace
    assert picture.getvalue() in [file.read_bytes() for file in files]


def test_the_model_reads_a_masked_copy_of_a_project(run, api, office, tmp_path):
    project = write(tmp_path / "shop/plain.cfg", "port = 80\n").parent
    for number, (text, _) in enumerate(SAMPLES.values()):
        write(project / f"{number}.cfg", f"[shop]\n{text}\n")
    under_test = make_skill(office / "skills/pdf", body="Bind the pages, with DB_PASSWORD=swordfish.\n")
    write(project / "old/binder/SKILL.md", (under_test / "SKILL.md").read_bytes())
    commit_all(project)
    write(office / "evals/cases.tsv", "Look round\tnone\n")
    api.respond = in_steps(call("Grep", pattern=".", output_mode="content", head_limit=0))
    trigger = ("trigger", office, "--project", project, "--runs", 1)
    named = run(*trigger, "--dry-run").err
    assert all(f" {number}.cfg" in named for number in range(len(SAMPLES))) and "plain.cfg" not in named
    run(*trigger)
    (read,) = api.requests[-1].results
    assert_masked(read=read)
    assert "port = 80" in read and "Bind the pages" not in read
