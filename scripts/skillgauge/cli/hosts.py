"""--host and --show-descriptions, and which model each host is to use."""

from collections.abc import Sequence

import click

from skillgauge.cli.values import Flags, names_in, options
from skillgauge.experiment.options import RunOptions, split_host
from skillgauge.hosts import HOSTS
from skillgauge.text.host_names import CLAUDE
from skillgauge.text.phrases import listed

_ONLY_LINTED = ("gemini", "opencode")


def _hosts(context: click.Context, option: click.Parameter, values: Sequence[str]) -> tuple[str, ...]:
    names, known = names_in([value.lower() for value in values]), f"Skills can be run on {listed(list(HOSTS), 9)}."
    if values and not names:
        raise click.BadParameter(f"expected hosts with commas between. {known}")
    for name in names:
        if name in _ONLY_LINTED:
            raise click.BadParameter(f"{name} can only be checked, with `skillgauge lint --host {name}`. {known}")
        if name not in HOSTS:
            raise click.BadParameter(f'there is no host "{name}". {known}')
    return names


host_options = options(
    click.option(
        "--host",
        "hosts",
        metavar="A,B",
        multiple=True,
        callback=_hosts,
        help="claude, codex or copilot. With several, as in claude,codex, a model is HOST:MODEL.  [default: claude]",
    ),
    click.option("--show-descriptions", is_flag=True, help="Have Codex list descriptions, and not only names."),
)


def chosen_setups(flags: Flags, configured_model: str | None) -> RunOptions:
    """Return options that have only the hosts and the models set. The model of skillgauge.yaml is Claude Code's."""
    hosts, models = flags.get("hosts") or (CLAUDE,), flags.get("models", ())
    if models and flags["model"]:
        raise click.UsageError("Give --model or --models, and not both.")
    given = [flags["model"]] if flags["model"] else []
    named = [_on_its_host(name, hosts, flags) for name in models or (names_in(given) if hosts[1:] else given)]
    setups = [
        (host, model)
        for host in hosts
        for model in [model for its_host, model in named if its_host == host]
        or [(configured_model or "") if host == CLAUDE else ""]
    ]
    is_several = bool(models or hosts[1:])
    return RunOptions(
        host=hosts[0],
        show_descriptions=flags.get("show_descriptions", False),
        model=None if is_several else setups[0][1] or None,
        models=tuple(f"{host}:{model}" if hosts[1:] else model for host, model in setups if is_several),
    )


def _on_its_host(name: str, hosts: Sequence[str], flags: Flags) -> tuple[str, str]:
    host, model = split_host(name)
    if host is None and hosts[1:]:
        raise click.UsageError(f"With several hosts, say whose model {name} is, as in {hosts[0]}:{name}.")
    if host and host not in hosts:
        remedy = f"Add {host} to --host." if "hosts" in flags else "This command runs only on Claude Code."
        raise click.UsageError(f"{name} is a model of another host. {remedy}")
    if not model:
        raise click.UsageError(f"{name} names no model. Leave it out, for the host's own.")
    return host or hosts[0], model
