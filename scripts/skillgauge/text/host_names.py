"""Which host a record is from, and how views name it. Pure."""

from collections.abc import Mapping
from typing import cast

CLAUDE = "claude"


def host_title(host: str) -> str:
    return "Claude Code" if host == CLAUDE else host.capitalize()


def host_of(record: Mapping[str, object]) -> str:
    """A record that names no host is Claude Code's. One that joins several lists them with commas."""
    return str(record.get("host", CLAUDE))


def joins_hosts(record: Mapping[str, object]) -> bool:
    return "," in host_of(record)


def model_on_host(record: Mapping[str, object]) -> str | None:
    """Return a record's model, told from the same model on Claude Code."""
    model, host = record["model"], host_of(record)
    if not model:
        return None
    return str(model) if host == CLAUDE or joins_hosts(record) else f"{model} in {host_title(host)}"


def who_answers(record: Mapping[str, object]) -> str:
    return "Claude" if host_of(record) == CLAUDE else "the model"


def host_flags(record: Mapping[str, object]) -> str:
    """Return what to add to a command, so that it runs where a record did."""
    if host_of(record) == CLAUDE:
        return ""
    setups = cast(list[Mapping[str, object]], record.get("models", [record]))
    shown = " --show-descriptions" if any(setup.get("names_only") is False for setup in setups) else ""
    return f" --host {host_of(record).replace(' ', '')}{shown}"
