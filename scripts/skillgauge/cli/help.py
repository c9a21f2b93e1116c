"""The help of a command that has many options: the everyday ones first, and the others under headings."""

import re

import click

_RANGE = re.compile(r"; \S*x[<>]\S*(?=\])|  \[\S*x[<>]\S*\]")  # such as 0<=x<=100, which a wrong value is told

# An option that is named nowhere here is an everyday one.
HEADINGS = {
    "Which skills and cases": "installed since case failed cases no-tasks no-shared",
    "Passing and failing": "gate fail-on threshold min-uplift min-score strict baseline update-baseline no-validate",
    "Models and hosts": "models host show-descriptions",
    "How a trial runs": "runs max-turns mid-session with-installed force-skill project user seed timeout",
    "What a trial may run": "allow-tools trust no-sandbox",
    "The judge": "no-judge judge judge-model batch",
    "Large runs": "fit shard jobs fresh",
    "Output": "format all html save-json export badge",
}


class Command(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        heading_of = {f"--{name}": heading for heading, names in HEADINGS.items() for name in names.split()}
        rows: dict[str, list[tuple[str, str]]] = {heading: [] for heading in ("Options", *HEADINGS)}
        for option in self.get_params(ctx):
            if isinstance(option, click.Option) and (row := option.get_help_record(ctx)):
                is_everyday = self.name == "lint" and "--host" in option.opts
                rows["Options" if is_everyday else heading_of.get(option.opts[0], "Options")].append(
                    (row[0], _RANGE.sub("", row[1]))
                )
        for heading in filter(rows.get, rows):
            with formatter.section(heading):
                formatter.write_dl(rows[heading])
