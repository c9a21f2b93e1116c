"""Python, Claude Code, the login and the state folder."""

import platform
import sys
from collections.abc import Iterator

from skillgauge.hosts.claude.failures import not_logged_in
from skillgauge.hosts.claude.identity import identify
from skillgauge.records.machine import DoctorRecord, HealthCheck
from skillgauge.scene.sandbox import why_no_sandbox
from skillgauge.settings.errors import SkillgaugeError
from skillgauge.store.database import Store

SANDBOX = "Sandbox"


def doctor() -> DoctorRecord:
    checks = [HealthCheck(name=name, ok=ok, detail=detail) for name, ok, detail in _checks()]
    is_well = all(one["ok"] for one in checks)
    if missing := why_no_sandbox(for_shell=True):  # most runs need none, so this fails nothing
        detail = f"--allow-tools Bash and --trust will be refused, since {missing}"
        checks.append(HealthCheck(name=SANDBOX, ok=False, detail=detail))
    return {"schema_version": 1, "command": "doctor", "verdict": "pass" if is_well else "fail", "checks": checks}


def _checks() -> Iterator[tuple[str, bool, str]]:
    yield "Python", sys.version_info >= (3, 11), f"{platform.python_version()} at {sys.executable}"
    try:
        claude = identify(None)
    except SkillgaugeError as error:
        yield "Claude Code", False, str(error)
    else:
        yield "Claude Code", True, f"{claude.version} at {claude.binary}, with {claude.model}"
        if claude.unsafe:
            yield "Managed settings", False, claude.unsafe
        found = f"{claude.payer} was found; only a model call can show that it still works"
        yield "Login", claude.logged_in, found if claude.logged_in else not_logged_in().detail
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
