"""Options that several commands share."""

from collections import Counter
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from pipelines.core.errors import CloseoutError
from pipelines.core.times import from_ms, parse_ms

Directory = Annotated[
    Path | None,
    typer.Option("--dir", help="The data folder. By default CLOSEOUT_DIR, else ./data."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print only JSON.")]
AsOf = Annotated[
    str | None,
    typer.Option(
        "--as-of", metavar="TIME", help="The clock, as ISO 8601 with a zone. By default now."
    ),
]
FromDay = Annotated[
    str | None,
    typer.Option(
        "--from", metavar="DAY", help="The first day, or all. By default six before --to."
    ),
]
ToDay = Annotated[
    str | None,
    typer.Option("--to", metavar="DAY", help="The last day. By default the last refresh's."),
]
Agent = Annotated[
    str | None,
    typer.Option(help="One agent, or all. By default all; review with only Switchboard's runs."),
]
Repository = Annotated[str | None, typer.Option(help="Such as acme/api.")]
Requester = Annotated[str | None, typer.Option(help="Such as slack:U1.")]
Surface = Annotated[str | None, typer.Option(help="Such as slack or cli.")]
Labels = Annotated[
    list[str] | None,
    typer.Option(
        "--label", metavar="NAME=VALUE", help="Only the runs with this label. Repeatable."
    ),
]
Zone = Annotated[
    str | None,
    typer.Option("--tz", metavar="ZONE", help="Where days begin. By default as set, else UTC."),
]
Engine = Annotated[str, typer.Option(help="duckdb for this folder, or clickhouse for all sites.")]
Site = Annotated[str | None, typer.Option(help="One site, with --engine clickhouse.")]
Verbose = Annotated[
    bool, typer.Option("--verbose", help="Name each step and table, and show tracebacks.")
]


class Command(TyperCommand):
    """Refuses an option that takes one value and is given several, instead of using the last."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(args=list(args))
        for option, times in Counter(given).items():
            if times > 1 and not option.multiple and not getattr(option, "is_flag", False):
                ctx.fail(f"{option.opts[0]} is given {times} times, and takes one value.")
        return super().parse_args(ctx, args)


def instant(option: str, text: str | None) -> datetime | None:
    try:
        return None if text is None else from_ms(parse_ms(text))
    except ValueError as error:
        raise CloseoutError(
            f"{option} {text!r} {error}; write it like 2026-10-10T00:15:00Z."
        ) from None


def help_without_a_command(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        typer.echo(context.get_help(), err=True)
        raise typer.Exit(2)


def command_group(description: str) -> typer.Typer:
    return typer.Typer(
        help=description,
        callback=help_without_a_command,
        invoke_without_command=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
