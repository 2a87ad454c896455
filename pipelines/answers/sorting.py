"""Tables that sort by their columns. The order is in the URL, like the rest of a view."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from pipelines.answers.widgets import Cell, Table
from pipelines.report.order import Order

Href = Callable[[Order], str | None]


def with_sorting(table: Table, columns: Mapping[str, str], order: Order, href: Href) -> Table:
    """Link the headers in ``columns``. A text starts at A, and a figure with the greatest."""
    sorting = {}
    for place, header in enumerate(table.headers):
        if (column := columns.get(header)) == order.column:
            direction = "descending" if order.is_descending else "ascending"
            sorting[header] = (href(Order(order.column, not order.is_descending)), direction)
        elif column:
            sorting[header] = (href(Order(column, place >= table.texts)), "")
    return replace(table, sorting=sorting)


def sorted_by(table: Table, header: str, *, is_descending: bool) -> Table:
    """By the ranks of that column's cells. Rows without one come last either way."""
    place = table.headers.index(header)
    ranks = [cell.rank if isinstance(cell := row[place], Cell) else None for row in table.rows]
    pairs = list(zip(ranks, table.rows, strict=True))
    known = [(rank, row) for rank, row in pairs if rank is not None]
    known.sort(key=lambda pair: pair[0], reverse=is_descending)
    return replace(
        table, rows=[*(row for _, row in known), *(row for rank, row in pairs if rank is None)]
    )
