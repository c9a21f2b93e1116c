import json

import click


@click.command("schema")
@click.argument("words", metavar="[NAME]", nargs=-1)
def command(words: tuple[str, ...]) -> None:
    """Print the JSON Schema of a command's output, of skillgauge.yaml (config), or of a baseline file.

    Without NAME, it lists the names.

    \b
    Examples:
      skillgauge schema score
      skillgauge schema cases list
    """
    from skillgauge.records.schemas import NAMES, schema

    click.echo(json.dumps(schema(" ".join(words)), indent=2) if words else "\n".join(NAMES))
