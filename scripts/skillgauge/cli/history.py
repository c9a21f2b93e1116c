from typing import Any

import click

from skillgauge.cli.choosing import place_of, skill_option
from skillgauge.cli.printing import format_option, show
from skillgauge.cli.values import FILE, RUN


@click.command("history")
@click.argument("path", type=FILE, required=False)
@skill_option
@click.option(
    "--limit", type=click.IntRange(1, 10**6), metavar="N", default=20, show_default=True, help="Runs to list."
)
@click.option("--show", type=RUN, metavar="RUN", help="Print the result of one run again.")
@click.option("--compare", type=RUN, nargs=2, metavar="RUN RUN", help="Print what differs between two runs.")
@click.option("--prune", type=click.IntRange(0, 36_500), metavar="DAYS", help="Delete task outputs older than this.")
@click.option("--dry-run", is_flag=True, help="With --prune, only count them.")
@format_option()
def command(**flags: Any) -> None:
    """List past runs and each skill's trend. With PATH, list only the runs that concern that folder.

    \b
    Examples:
      skillgauge history my-plugin
      skillgauge history --compare 12 15
      skillgauge history --prune 30
    """
    from skillgauge.history.runs import difference, history, prune, record_of
    from skillgauge.records.conclusions import with_json_labels
    from skillgauge.report.history_text import difference_page, history_page, prune_page
    from skillgauge.store.database import Store

    if sum(flags[name] is not None for name in ("path", "show", "compare", "prune")) > 1:
        raise click.UsageError("Give only one of PATH, --show, --compare and --prune.")
    with Store(create=False) as store:
        if flags["show"]:
            from skillgauge.report.pages import page_of

            show(record_of(store, flags["show"]), flags["format"], page_of)
        elif flags["compare"]:
            show(difference(store, *flags["compare"]), flags["format"], difference_page, with_json_labels)
        elif flags["prune"] is not None:
            show(prune(store, flags["prune"], dry_run=flags["dry_run"]), flags["format"], prune_page)
        else:
            path = flags["path"] and place_of(flags["path"])
            show(history(store, path, flags["skills"], flags["limit"]), flags["format"], history_page, with_json_labels)
