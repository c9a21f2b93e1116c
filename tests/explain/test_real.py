"""Finding a skill's uses in saved conversations."""

from conversations import Chat, keep
from skillgauge.catalog.discover import discover
from skillgauge.explain.real import real_uses
from skillgauge.usage.files import TranscriptSource
from workshop import make_plugin, make_skill


def timelines(home, path, *chats):
    keep(home, *chats)
    (uses,) = real_uses(discover(path), TranscriptSource(given=None, days=None)).values()
    return [[event.text for event in use.as_run([]).timeline.events] for use in uses]


def test_a_use_has_the_turn_before_it_and_lasts_until_the_request_for_the_next(home, tmp_path):
    skill = make_skill(tmp_path / "greet")
    chat = Chat().asks("Old").asks("Before").built_in("model").user("First").fires("greet", skill).says("One")
    chat.user("Second").fires("greet", skill).says("Two")
    given = "The instructions were given here."
    assert timelines(home, skill, chat, chat.fork()) == [
        ["First", "skill: greet", "One", "Second", given, "Two"],
        ["Before", "Done.", "First", given, "One"],
    ]


def test_an_installed_copy_is_found_whatever_the_authors_folder_is_called(home, tmp_path):
    skill = make_skill(tmp_path / "greet").rename(tmp_path / "checkout")
    chat = Chat().user("Hi").fires("greet", "/gone/plugins/cache/shop/greet/1.0.0").says()
    make_plugin(skill, name="greet")
    assert len(timelines(home, skill, chat)) == 1
