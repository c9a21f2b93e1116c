"""How a run ends: the rule for unmeasured cases, and the exit code. Pure."""

from collections.abc import Mapping

from skillgauge.records.common import status_of
from skillgauge.settings.errors import Exit
from skillgauge.stats.rates import Status, reaches

_MOST_UNMEASURED = 0.1
_EXITS = {"pass": Exit.PASSED, "fail": Exit.FAILED, "unmeasured": Exit.UNMEASURED}


def too_few(measured: int, total: int) -> bool:
    """Tell whether so much went unmeasured that what is left may be an outage's choice."""
    return not reaches(measured, total, 1 - _MOST_UNMEASURED)


def gate_status(*, is_short: bool, fails: bool, fails_anyway: bool, could_fail: bool) -> Status:
    """Return a gate's status. When too few were measured, only a failure that the rest could not undo stands.

    However many were measured, a pass stands only if the rest could not undo it.
    """
    if is_short:
        return "fail" if fails_anyway else "unmeasured"
    return "fail" if fails else "unmeasured" if could_fail else "pass"


def exit_code(record: Mapping[str, object]) -> Exit:
    return _EXITS[status_of(record)]
