"""Checks of the set-up. None calls a model."""

import platform
import sys
from collections.abc import Iterator

from skillgauge.claude.identity import identify
from skillgauge.claude.outcome import NOT_LOGGED_IN
from skillgauge.settings.errors import SkillgaugeError
from skillgauge.settings.schemas import Json, new_record
from skillgauge.store.database import Store


def doctor() -> Json:
    checks = [{"name": name, "ok": ok, "detail": detail} for name, ok, detail in _checks()]
    return new_record("doctor") | {"verdict": "pass" if all(one["ok"] for one in checks) else "fail", "checks": checks}


def _checks() -> Iterator[tuple[str, bool, str]]:
    yield "Python", sys.version_info >= (3, 11), f"{platform.python_version()} at {sys.executable}"
    try:
        claude = identify(None)
    except SkillgaugeError as error:
        yield "Claude Code", False, str(error)
    else:
        yield "Claude Code", True, f"{claude.version} at {claude.binary}, with {claude.model}"
        found = "found; only a model call can show that it still works"
        yield "Login", claude.logged_in, found if claude.logged_in else NOT_LOGGED_IN.detail
    try:
        with Store() as store:
            store.write("DELETE FROM runs WHERE 0")  # takes the write lock, and changes nothing
            damage = store.rows("PRAGMA quick_check")[0][0]
            yield (
                "State folder",
                damage == "ok",
                str(store.file.parent) if damage == "ok" else f"{store.file}: {damage}",
            )
    except SkillgaugeError as error:
        yield "State folder", False, str(error)
