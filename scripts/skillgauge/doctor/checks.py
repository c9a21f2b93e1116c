"""Python, Claude Code, the login, the state folder, and any other host that is installed."""

import platform
import sys
from collections.abc import Callable, Iterator
from contextlib import closing

from skillgauge import __version__
from skillgauge.hosts import HOSTS, host_named
from skillgauge.hosts.cache import NO_CACHE
from skillgauge.records.machine import DoctorRecord, HealthCheck
from skillgauge.scene.reaper import scratch_folder
from skillgauge.scene.sandbox import why_no_sandbox
from skillgauge.settings.errors import CannotMeasure, SkillgaugeError
from skillgauge.store.database import Store
from skillgauge.text.host_names import CLAUDE

SANDBOX = "Sandbox"


def doctor() -> DoctorRecord:
    checks = [HealthCheck(name=name, ok=ok, detail=detail) for name, ok, detail in _checks()]
    is_well = all(check["ok"] for check in checks)
    if missing := why_no_sandbox(for_shell=True):  # most runs need none, so this fails nothing
        detail = f"--allow-tools Bash and --trust will be refused, since {missing}"
        checks.append(HealthCheck(name=SANDBOX, ok=False, detail=detail))
    checks += filter(None, (_other_host(name) for name in HOSTS if name != CLAUDE))
    return {"schema_version": 1, "command": "doctor", "verdict": "pass" if is_well else "fail", "checks": checks}


def live_doctor(model: str | None, agrees: Callable[[str], bool]) -> DoctorRecord:
    """Add the checks that call a model, unless the set-up already fails. Every detail is fit for a bug report."""
    from skillgauge.doctor.live import for_sharing, live_checks

    record = doctor()
    live, endpoint = live_checks(model, agrees) if record["verdict"] == "pass" else ([], "")
    versions = HealthCheck(
        name="skillgauge", ok=True, detail=f"{__version__} on {platform.system()} {platform.machine()}"
    )
    return {
        **record,
        "verdict": record["verdict"] if all(check["ok"] for check in live) else "fail",
        "checks": [
            {**row, "detail": for_sharing(row["detail"], endpoint)} for row in (versions, *record["checks"], *live)
        ],
        "live": bool(live),
    }


def _other_host(name: str) -> HealthCheck | None:
    """Return None for a host that is not installed."""
    host, is_found = host_named(name), False
    try:
        is_found = bool(host.find_binary())
        with scratch_folder() as scratch, closing(host):
            identity = host.connect(None, scratch, NO_CACHE).identity
    except SkillgaugeError as error:
        is_absent = not is_found and isinstance(error, CannotMeasure)
        return None if is_absent else HealthCheck(name=host.title, ok=False, detail=str(error), host=name)
    problem = identity.unsafe if identity.logged_in else host.not_logged_in().detail
    found = f"{identity.version} at {identity.binary}, with {identity.model}"
    login = f"{identity.payer or 'a login'} was found"
    return HealthCheck(name=host.title, ok=not problem, detail=f"{found}; {problem or login}", host=name)


def _checks() -> Iterator[tuple[str, bool, str]]:
    host = host_named()
    yield "Python", sys.version_info >= (3, 11), f"{platform.python_version()} at {sys.executable}"
    try:
        with scratch_folder() as scratch:
            identity = host.connect(None, scratch, NO_CACHE).identity
    except SkillgaugeError as error:
        yield host.title, False, str(error)
    else:
        yield host.title, True, f"{identity.version} at {identity.binary}, with {identity.model}"
        if identity.unsafe:
            yield "Managed settings", False, identity.unsafe
        found = f"{identity.payer} was found; only a model call can show that it still works"
        yield "Login", identity.logged_in, found if identity.logged_in else host.not_logged_in().detail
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
