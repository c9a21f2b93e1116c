from skillgauge.catalog import spilled
from skillgauge.catalog.discover import discover
from workshop import make_skill


def test_a_text_that_is_not_held_stays_as_it_was_read(tmp_path, monkeypatch):
    monkeypatch.setattr(spilled, "_MOST_HELD_BYTES", 0)
    bodies = [f"見積もり {number} 🌱\n" for number in range(6)]
    folders = [make_skill(tmp_path / f"skills/rates-{number}", body=body) for number, body in enumerate(bodies)]
    skills = discover(tmp_path).skills
    make_skill(folders[0], body="Edited meanwhile.")
    assert all(isinstance(skill.front.kept, spilled.Spilled) for skill in skills)
    assert [skill.front.body for skill in skills] == bodies


def test_without_a_temporary_folder_the_text_is_held(tmp_path, monkeypatch):
    monkeypatch.setattr(spilled, "_MOST_HELD_BYTES", 0)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "absent"))
    assert spilled._Spill().keep("text") == "text"
