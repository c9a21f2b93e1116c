"""Replacing a user's file."""

import os

import pytest

from skillgauge.settings.errors import BadInput
from skillgauge.settings.files import replace_file
from workshop import write

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can make another user's file")


@needs_root
@pytest.mark.parametrize("may_give_away", [True, False])
def test_owner_group_and_mode_are_kept(tmp_path, monkeypatch, may_give_away):
    def refuse(*_):
        raise PermissionError

    file = write(tmp_path / "SKILL.md", "old")
    os.chown(file, 1234, 5678)
    file.chmod(0o660)
    if not may_give_away:
        monkeypatch.setattr(os, "fchown", refuse)
    replace_file(file, b"new")
    status = file.stat()
    assert (status.st_uid, status.st_gid, status.st_mode & 0o777) == (1234, 5678, 0o660)
    assert (file.read_bytes(), list(tmp_path.iterdir())) == (b"new", [file])


def test_a_pipe_is_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(BadInput, match="not a regular file"):
        replace_file(tmp_path / "pipe", b"")
