"""Draws a page in the terminal, as `web/render.py` draws it in HTML."""

from collections.abc import Sequence

from pipelines.answers.widgets import Banner, Card, Cell, Chart, Form, Note, Page, Table, Tile
from pipelines.cli.output import print_heading, print_table, say

LONGEST_INLINE_NOTE = 45  # A cell's longer note goes under its table, to keep the columns narrow.
_PREFIXES = {"alert": "ALERT:", "warning": "WARNING:"}


def print_page(page: Page) -> None:
    """Links, forms and colours are left out, and a chart is drawn as its table."""
    say(page.title)
    if page.subtitle:
        say(page.subtitle)
    for banner in page.banners:
        _print_banner(banner)
    if page.tiles:
        say()
        _print_tiles(page.tiles)
    for card in page.cards:
        _print_card(card)


def _print_banner(banner: Banner) -> None:
    say(" ".join(filter(None, [_PREFIXES.get(banner.level), banner.title, banner.text])))


def _print_tiles(tiles: Sequence[Tile]) -> None:
    rows = [(tile.title, tile.value, _joined(tile.detail, tile.aside)) for tile in tiles]
    print_table(None, ["Figure", "Value", "Detail"], rows, texts=3)


def _print_card(card: Card) -> None:
    contents = [one.table if isinstance(one, Chart) else one for one in card.contents]
    shown = [one for one in contents if isinstance(one, Note) or getattr(one, "rows", None)]
    if not shown:
        return
    print_heading(card.title, card.subtitle)
    for place, content in enumerate(shown):
        if isinstance(content, Note):
            say(content.text)
        elif isinstance(content, Table):
            if place:
                say()
            _print_table(content)


def _print_table(table: Table) -> None:
    footnotes = [table.caption] if table.caption else []

    def text_of(cell: Cell | Form | str, row_name: str) -> str:
        if not isinstance(cell, Cell):
            return cell if isinstance(cell, str) else ""
        note = _joined(cell.note, cell.basis)
        if len(note) <= LONGEST_INLINE_NOTE:
            return f"{cell.text} ({note})" if note not in ("", cell.text) else cell.text
        footnotes.append(f"* {row_name}: {note}")
        return f"{cell.text} *"

    rows = [
        [text_of(cell, row[0].text if isinstance(row[0], Cell) else str(row[0])) for cell in row]
        for row in table.rows
    ]
    print_table(None, table.headers, rows, texts=table.texts)
    for footnote in footnotes:
        say(footnote)


def _joined(note: str | None, more: Cell | None) -> str:
    return "; ".join(filter(None, [note, more.text if more else None]))
