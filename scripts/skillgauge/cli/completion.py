import click
from click.shell_completion import get_completion_class


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def command(context: click.Context, shell: str) -> None:
    """Print the completion script for a shell. Save it, and source that file as your shell starts.

    \b
    Example:
      skillgauge completion zsh > ~/.skillgauge.zsh
    """
    completer = get_completion_class(shell)
    assert completer is not None
    click.echo(completer(context.find_root().command, {}, "skillgauge", "_SKILLGAUGE_COMPLETE").source())
