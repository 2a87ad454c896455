"""The options ``--set`` and ``--unset``."""

from typing import Annotated

import typer

from pipelines.core.errors import CloseoutError
from pipelines.core.run_values import FIELDS, parse_edits

Values = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help=(
            f"Fill in a value that the files lack: {', '.join(FIELDS)}, or a label such as"
            " team=payments. Repeatable."
        ),
    ),
]
Unset = Annotated[
    list[str] | None,
    typer.Option("--unset", metavar="KEY", help="Undo an earlier --set. Repeatable."),
]


def parse_set_options(pairs: list[str] | None, unset: list[str] | None = None) -> dict[str, str]:
    """Validate --set and --unset, and return the --set values as typed."""
    if bare := [pair for pair in pairs or () if "=" not in pair]:
        raise CloseoutError(f"--set {bare[0]!r} has no value; write it like team=payments.")
    values = dict(pair.split("=", 1) for pair in pairs or ())
    parse_edits(values, unset or ())
    return values
