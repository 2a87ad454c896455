"""What commands print. Text from events is always shown as text."""

import json
import sys
from collections.abc import Iterable, Sequence

from pipelines.core.text import printable


def say(line: str = "") -> None:
    print(printable(line))


def complain(line: str) -> None:
    print(printable(line), file=sys.stderr)


def say_waiting() -> None:
    complain("Another refresh holds the warehouse; waiting for it to finish.")


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def print_heading(title: str, subtitle: str = "") -> None:
    from rich.console import Console  # Imported here, so that `--json` starts without it.
    from rich.text import Text

    say()
    if title:
        Console(soft_wrap=True).print(Text(printable(title), style="bold"))
    if subtitle:
        Console(soft_wrap=True).print(Text(printable(subtitle), style="dim"))


def print_table(
    title: str | None,
    headers: Sequence[str | None],
    rows: Iterable[Sequence[object]],
    *,
    texts: int = 1,
) -> None:
    """The first ``texts`` columns are text. One with no header is left out. No rows, no table."""
    # Imported here, so that `--json` starts without it.
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    columns = (
        Column(
            Text(printable(header)), justify="left" if index < texts else "right", overflow="fold"
        )
        for index, header in enumerate(headers)
        if header is not None
    )
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        cells = (cell for cell, header in zip(row, headers, strict=True) if header is not None)
        table.add_row(*(Text("" if cell is None else printable(str(cell))) for cell in cells))
    if table.row_count:
        if title:
            print_heading(title)
        Console(width=None if sys.stdout.isatty() else 200).print(table)
