"""Draws a page in the terminal, as `web/render.py` draws it in HTML."""

import sys

import rich.table
from rich.box import SIMPLE_HEAD
from rich.console import Console
from rich.text import Text

from pipelines.answers.widgets import Card, Cell, Chart, Form, Note, Page, Table, Waterfall
from pipelines.cli.output import print_line
from pipelines.core.text import printable
from pipelines.core.wording import join_present

MAX_INLINE_NOTE = 45  # A longer note becomes a footnote, to keep the columns narrow.
WATERFALL_WIDTH = 24
_PREFIXES = {"alert": "ALERT:", "warning": "WARNING:"}


def draw(page: Page | Table) -> None:
    """Print a page or a table. Links, forms and colours are omitted, and charts become tables."""
    if isinstance(page, Table):
        _print_table(page)
        return
    for line in filter(None, [page.title, page.subtitle]):
        print_line(line)
    for banner in page.banners:
        print_line(join_present(" ", _PREFIXES.get(banner.level), banner.title, banner.text))
    if page.tiles:
        print_line()
        rows = [(t.title, t.value, _join_notes(t.detail, t.aside)) for t in page.tiles]
        _print_table(Table(["Figure", "Value", "Detail"], rows, text_columns=3))
    for index, card in enumerate(page.cards):
        _print_card(card, is_first=not (index or page.title))


def console_width() -> int:
    return Console().width if sys.stdout.isatty() else 200


def _print_card(card: Card, is_first: bool) -> None:
    contents = [
        _as_table(content) if isinstance(content, Chart | Waterfall) else content
        for content in card.contents
    ]
    shown = [
        content
        for content in contents
        if isinstance(content, Note) or getattr(content, "rows", None)
    ]
    if not shown:
        return
    if not is_first:
        print_line()
    for text, style in ((card.title, "bold"), (card.subtitle, "dim")):
        if text:
            Console(soft_wrap=True).print(Text(printable(text), style=style))
    for index, content in enumerate(shown):
        if isinstance(content, Note):
            print_line(content.text)
        elif isinstance(content, Table):
            if index:
                print_line()
            _print_table(content)


def _as_table(picture: Chart | Waterfall) -> Table:
    if isinstance(picture, Chart):
        return picture.table
    rows: list[list[Cell | str]] = []
    for step, *ends in picture.bars:
        left, right = sorted(round(end * WATERFALL_WIDTH) for end in ends)
        bar = ("+" if step.end > step.start else "-") if step.tone != "volume" else "#"
        rows.append([step.name, " " * left + bar * (right - left), step.amount])
    return Table(["", "", "Dollars"], rows, text_columns=2)


def _print_table(table: Table) -> None:
    if not table.rows:
        print_line(table.empty)
        return
    footnotes = [table.caption] if table.caption else []

    def text_of(cell: Cell | Form | str, row_name: str) -> str:
        if not isinstance(cell, Cell):
            return cell if isinstance(cell, str) else ""
        note = _join_notes(cell.note, cell.basis)
        if len(note) <= MAX_INLINE_NOTE:
            return f"{cell.text} ({note})" if note not in ("", cell.text) else cell.text
        footnotes.append(f"* {row_name}: {note}")
        return f"{cell.text} *"

    rich_table = rich.table.Table(box=SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, header in enumerate(table.headers):
        text = Text(printable(header))
        rich_table.add_column(
            text, justify="left" if index < table.text_columns else "right", overflow="fold"
        )
    for row in table.rows:
        name = row[0].text if isinstance(row[0], Cell) else str(row[0])
        rich_table.add_row(*(Text(printable(text_of(cell, name))) for cell in row))
    Console(width=console_width()).print(rich_table)
    for footnote in footnotes:
        print_line(footnote)


def _join_notes(note: str | None, more: Cell | None) -> str:
    return join_present("; ", note, more.text if more else None)
