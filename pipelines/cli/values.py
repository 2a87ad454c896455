"""The options ``--set`` and ``--unset``."""

from typing import Annotated

import typer

from pipelines.core.run_values import FIELDS

Values = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help=(
            f"Fill in a value that the files lack: {', '.join(FIELDS)}, branch, or a label"
            " such as team=payments. Repeatable."
        ),
    ),
]
Unset = Annotated[
    list[str] | None,
    typer.Option("--unset", metavar="KEY", help="Undo an earlier --set. Repeatable."),
]
