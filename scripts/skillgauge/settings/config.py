"""The optional skillgauge.yaml. A target may be a stranger's, so no key runs, grants, chooses or spends anything."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from skillgauge.settings.errors import BadInput, did_you_mean
from skillgauge.settings.files import read_text, refuse_link_out, upwards
from skillgauge.settings.schemas import input_schema, violation
from skillgauge.text.phrases import shown
from skillgauge.text.yaml_text import YamlError, load_strict_yaml

CONFIG_NAME = "skillgauge.yaml"
CONFIG_NAMES = (CONFIG_NAME, "skillgauge.yml", ".skillgauge.yaml", ".skillgauge.yml")
TARGET_SCORE = 90.0


@dataclass(frozen=True, kw_only=True)
class Config:
    """Settings for one target. Patterns are in gitignore syntax, relative to the folder of `file`."""

    file: Path | None = None
    gate: float = TARGET_SCORE
    threshold: float = 90.0
    model: str | None = None
    mid_session: bool = True
    shared_evidence: bool = True
    hosts: tuple[str, ...] | None = None
    rule_levels: Mapping[str, str] = field(default_factory=dict)
    ignored_paths: tuple[str, ...] = ()
    ignored_rules: tuple[tuple[str, tuple[str, ...]], ...] = ()


def load_config(folder: Path) -> Config:
    """Return the nearest skillgauge.yaml at or above a folder, within its repository, or the defaults."""
    file = _nearest_file(folder)
    if file is None:
        return Config()
    refuse_link_out(file, file.parent)
    try:
        data, _ = load_strict_yaml(read_text(file), max_chars=1024 * 1024)
    except YamlError as error:
        raise BadInput(f"{shown(file)}:{error.line}: {error}") from error
    if not isinstance(data, dict | None):
        raise BadInput(f"{shown(file)}: expected settings such as `gate: 90`")
    data = {key: value for key, value in (data or {}).items() if value is not None}
    known = input_schema("config")["properties"]
    for key in data:
        if key not in known:
            hint = did_you_mean(str(key), known) or f"; the keys are {', '.join(known)}"
            raise BadInput(f'{shown(file)}: unknown key "{key}"{hint}')
    if isinstance(data.get("hosts"), str):  # as --host takes them
        data["hosts"] = data["hosts"].replace(",", " ").split()
    if problem := violation(data, input_schema("config")):
        raise BadInput(f"{shown(file)}: {problem.replace(', False]', ']')}")
    for key in ("gate", "threshold"):
        if problem := mistaken_fraction(data.get(key, 0)):
            raise BadInput(f"{shown(file)}: the {key} {problem}")
    ignores = data.get("ignore", [])
    return Config(
        file=file,
        gate=data.get("gate", Config.gate),
        threshold=data.get("threshold", Config.threshold),
        model=data.get("model"),
        mid_session=data.get("mid_session", Config.mid_session),
        shared_evidence=data.get("shared_evidence", True),
        hosts=tuple(data["hosts"]) if "hosts" in data else None,
        rule_levels={str(rule): level or "off" for rule, level in data.get("rules", {}).items()},
        ignored_paths=tuple(entry for entry in ignores if isinstance(entry, str)),
        ignored_rules=tuple((entry["path"], tuple(entry["rules"])) for entry in ignores if isinstance(entry, dict)),
    )


def mistaken_fraction(percent: float) -> str | None:
    """Return a warning for a percentage such as 0.9, where 90 was meant and everything would pass."""
    return f"is a percentage; for {percent:g}, did you mean {100 * percent:g}?" if 0 < percent <= 1 else None


def _nearest_file(folder: Path) -> Path | None:
    for parent in upwards(folder):
        files = [parent / name for name in CONFIG_NAMES if (parent / name).is_file()]
        if len({file.resolve() for file in files}) > 1:
            raise BadInput(f"{shown(files[0])} and {shown(files[1])} both hold settings; keep only one")
        if files:
            return files[0]
    return None
