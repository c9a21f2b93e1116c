"""Writes docs/commands.md from each command's --help."""

from collections.abc import Iterator
from pathlib import Path

import click

from skillgauge.cli import skillgauge

PAGE = Path(__file__).parent.parent / "docs/commands.md"


def sections(command: click.Command, name: str, parent: click.Context | None = None) -> Iterator[str]:
    context = click.Context(command, parent, name, terminal_width=100, help_option_names=["-h", "--help"])
    yield f"## {context.command_path}\n\n```\n{command.get_help(context)}\n```\n"
    if isinstance(command, click.Group):
        for child_name in command.list_commands(context):
            if (child := command.get_command(context, child_name)) and not child.hidden:
                yield from sections(child, child_name, context)


def page() -> str:
    return "\n".join(["# Commands\n\nGenerated from `--help`.\n", *sections(skillgauge, "skillgauge")])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
