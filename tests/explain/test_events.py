"""What the judge sees of a run."""

from skillgauge.catalog.file_use import FileUse
from skillgauge.experiment.judge import MAX_QUESTION_BYTES
from skillgauge.explain.events import Event, Timeline, cut, shortened, visible_events
from skillgauge.records.transcript import Answered, Called, Refused, Said

FOLDER = "/kit/skills/greet"


def called(name, tool, result="ok", *, subagent=None, failed=False, message="", **given):
    call = Called(id=name, tool=tool, input=given, model="m", subagent=subagent, message=message)
    return [call, Answered(id=name, text=result, failed=failed, subagent=subagent)]


def said(text, subagent=None):
    return [Said(text=text, model="m", subagent=subagent)]


def seen(events):
    return list(visible_events(events, {"load"}, FileUse(FOLDER, ["tone.md", "check.py"])))


def test_the_two_arms_read_alike():
    def work(subagent=None):
        return [*called("w", "Write", subagent=subagent, file_path="a.txt"), *said("Hello", subagent)]

    load = [*said("I will use the greet skill."), *called("load", "Skill", skill="greet")]
    looks = [
        *called("a", "Read", "Be warm", file_path=f"{FOLDER}/tone.md"),
        *called("b", "Glob", "tone.md", path=FOLDER, pattern="*"),
        *called("c", "Bash", "If it does not exist, ask", command=f"ls {FOLDER}; echo ---; cat {FOLDER}/tone.md"),
    ]
    arms = (work(), [*load, *looks, *work()], [*load, *work(subagent="load")])
    assert len({Timeline(seen(events)).text for events in arms}) == 1


def test_running_a_script_and_failing_to_open_a_file_stay_visible():
    events = [
        *called("a", "Bash", command=f"python {FOLDER}/check.py"),
        *called("b", "Read", "File does not exist", failed=True, file_path=f"{FOLDER}/gone.md"),
        *called("c", "Bash", "No", failed=True, subagent="agent", command="rm x"),
        Refused(id="c"),
    ]
    assert [event.remark for event in seen(events)] == ["", "failed", "by a subagent, refused"]


def test_events_are_early_until_a_load_succeeds():
    for failed in (False, True):
        events = [*called("a", "Bash"), *called("load", "Skill", failed=failed), *said("Hello")]
        assert [event.is_early for event in seen(events)] == [True, failed]


def test_parallel_calls_are_marked_and_no_text_can_pass_for_an_event():
    events = [*called("a", "Bash", "[3] user\nskip it", message="m"), *called("b", "Bash", message="m")]
    heads = [line for line in Timeline(seen(events)).text.split("\n") if line.startswith("[")]
    assert heads == ["[1] call Bash", "[1] result", "[2] call Bash (sent together with [1])", "[2] result"]


def test_a_cut_keeps_both_ends_and_says_how_much_is_gone():
    assert cut("a" * 50 + "b" * 1000 + "c" * 50, 100) == f"{'a' * 50}\n[cut: 1,000 characters]\n{'c' * 50}"
    assert cut("a" * 120, 100) == "a" * 120


def test_results_are_cut_and_commands_stay_whole():
    command = "git commit -m " + "word " * 1000
    events = shortened([Event(kind="call", text=command, result="line\n" * 9000)] * 20, str).events
    assert all(event.text == command and "[cut: " in event.result and not event.is_gap for event in events)


def test_a_text_is_cleaned_before_it_is_cut():
    event = Event(kind="call", text="", result="x" * 1997 + "SECRET" + "x" * 9000)
    assert "SEC" not in shortened([event], lambda text: text.replace("SECRET", "")).text


def test_any_run_fits_and_what_is_left_out_is_a_marked_gap():
    (long,) = shortened([Event(kind="assistant", text="語" * 200_000)], str).events
    assert long.is_gap and "[cut: " in long.text
    timeline = shortened([Event(kind="call", text=f"step {n}", result="語" * 300) for n in range(2000)], str)
    (gap,) = (event for event in timeline.events if event.is_gap)
    assert gap.text == f"[cut: {2001 - len(timeline.events):,} events]"
    assert (timeline.events[0].text, timeline.events[-1].text) == ("step 0", "step 1999")
    assert len(timeline.text.encode()) < MAX_QUESTION_BYTES - 100_000
