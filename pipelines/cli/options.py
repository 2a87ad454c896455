"""Options that several commands share."""

from collections import Counter
from collections.abc import Callable
from datetime import datetime
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from pipelines.core.errors import CloseoutError
from pipelines.core.times import from_ms, parse_ms

Directory = Annotated[
    Path | None,
    typer.Option(
        "--dir", metavar="FOLDER", help="The data folder. Default: CLOSEOUT_DIR, else ./data."
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print only JSON.")]
AsOf = Annotated[
    str | None,
    typer.Option("--as-of", metavar="TIME", help="Treat this as now, as in 2026-10-10T00:15:00Z."),
]
Engine = Annotated[
    str,
    typer.Option(
        metavar="NAME", help="`duckdb` reads this data folder, and `clickhouse` all sites."
    ),
]
DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Show what would change, and change nothing.")
]
Local = Annotated[
    bool, typer.Option("--local", help="Also read the sessions of the agents on this machine.")
]
Verbose = Annotated[
    bool, typer.Option("--verbose", help="Name each step and table, and show tracebacks.")
]


class Command(TyperCommand):
    """Refuses a repeated single-value option, where Typer would use the last value."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if self.name == "push":  # It parses its own arguments, as the client has no Typer.
            ctx.args = args
            return args
        _, _, options = self.make_parser(ctx).parse_args(args=list(args))
        for option, times in Counter(options).items():
            if times > 1 and not option.multiple and not getattr(option, "is_flag", False):
                ctx.fail(
                    f"{option.opts[0]} is given {times} times, and cannot be given more than once."
                )
        return super().parse_args(ctx, args)


def with_parameters(
    declared: dict[str, tuple[Any, Any]],
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Expand a command's ``**`` parameter into ``declared``: name to (annotation, default)."""

    def declare(command: Callable[..., None]) -> Callable[..., None]:
        originals = signature(command).parameters.values()
        existing = {
            parameter.name: (parameter.annotation, parameter.default)
            for parameter in originals
            if parameter.kind != parameter.VAR_KEYWORD
        }
        parameters = [
            Parameter(name, Parameter.KEYWORD_ONLY, annotation=annotation, default=default)
            for name, (annotation, default) in (declared | existing).items()
        ]
        command.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return command

    return declare


def parse_time_option(text: str | None) -> datetime | None:
    try:
        return None if text is None else from_ms(parse_ms(text))
    except ValueError as error:
        message = f"--as-of {text!r} {error}; write it like 2026-10-10T00:15:00Z."
        raise CloseoutError(message) from None


def help_without_a_command(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        typer.echo(context.get_help(), err=True)
        raise typer.Exit(2)


def command_group(description: str | None = None) -> typer.Typer:
    return typer.Typer(
        help=description,
        callback=help_without_a_command,
        invoke_without_command=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
