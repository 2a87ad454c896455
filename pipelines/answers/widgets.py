"""The widgets of a page. Templates escape all text. A ``tone`` names a colour by its meaning."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Change:
    text: str
    direction: Literal["up", "down", "flat"] = "flat"
    sense: Literal["better", "worse", "neutral"] = "neutral"
    why_href: str | None = None  # The page that explains the change.


@dataclass(frozen=True)
class Tile:
    """One headline figure."""

    key: str
    title: str
    value: str
    detail: str = ""
    href: str | None = None
    change: Change | None = None
    aside: "Cell | None" = None
    tone: str | None = None
    mood: Literal["calm", "troubled"] | None = None


@dataclass(frozen=True)
class Cell:
    text: str
    href: str | None = None
    note: str | None = None  # Smaller, under the text.
    tone: str | None = None  # A swatch, or with `share` the bar's colour.
    share: float | None = None  # The length of a bar, from 0 to 1.
    room: int = 0  # Characters kept for a bar's text, so that a column's bars have one scale.
    points: Sequence[tuple[float, str]] = ()  # Dots along the bar's track, each with its text.
    interval: tuple[float, float, float] | None = None  # Low, middle and high, from -1 to 1.
    rank: float | str | None = None  # What its column sorts by.
    basis: "Cell | None" = None  # Under a derived figure: what it comes from, with its own link.


@dataclass(frozen=True)
class Button:
    text: str
    name: str | None = None  # The form field that carries the button's text.
    label: str | None = None  # For a screen reader, and on hover.
    is_disabled: bool = False
    value: str | None = None  # What the field carries in place of the text.


@dataclass(frozen=True)
class Entry:
    """A form's field."""

    name: str
    label: str
    max_length: int = 200
    kind: Literal["text", "lines", "password", "search", "date", "select"] = "text"
    value: str = ""
    options: Mapping[str, str] = field(default_factory=dict)  # A select's text for each value.
    is_required: bool = False


@dataclass(frozen=True)
class Form:
    """A form that works without a script."""

    kind: ClassVar[str] = "form"
    action: str | None
    buttons: Sequence[Button]
    hidden: Mapping[str, str] = field(default_factory=dict)
    entries: Sequence[Entry] = ()
    note: str | None = None
    method: Literal["post", "get"] = "post"
    summary: str | None = None  # The form is folded away behind this text.
    is_open: bool = False


Rows = Sequence[Sequence[Cell | Form | str]]
Columns = dict[str, Callable[[T], Cell | Form | str]]  # Each header, and how to make its cell.


@dataclass(frozen=True)
class Table:
    kind: ClassVar[str] = "table"
    headers: Sequence[str]
    rows: Rows
    text_columns: int = 1  # The remaining columns are figures.
    empty: str = "No data in this range."
    caption: str | None = None
    fold_after: int | None = None
    stacks: bool = False  # Too wide for a phone, where each row becomes a block.
    # For each header that sorts: its link, and `ascending` or `descending` when it does so now.
    sorting: Mapping[str, tuple[str | None, str | None]] = field(default_factory=dict)
    anchor: str | None = None

    @classmethod
    def of(cls, items: Iterable[T], columns: Columns[T], **options: Any) -> "Table":
        rows = [[cell(item) for cell in columns.values()] for item in items]
        return cls(list(columns), rows, **options)


@dataclass(frozen=True)
class Note:
    kind: ClassVar[str] = "note"
    text: str


@dataclass(frozen=True)
class Quote:
    """Someone's own words, shown as they wrote them."""

    kind: ClassVar[str] = "quote"
    text: str


@dataclass(frozen=True)
class Series:
    label: str
    tone: str


@dataclass(frozen=True)
class Datum:
    """One position on a chart's horizontal axis, with a value for each series."""

    label: str
    tick: str
    values: Sequence[float | None]
    href: str | None = None
    hrefs: Sequence[str | None] = ()
    detail: str = ""
    is_partial: bool = False
    alert: str | None = None
    note: str = ""  # What its figures include or leave out.


@dataclass(frozen=True)
class Mark:
    """One series' value in one slot, placed in percent of the plot's height."""

    series: Series
    text: str
    height: float
    href: str | None = None


@dataclass(frozen=True)
class Slot:
    """A datum as a chart draws it."""

    datum: Datum
    has_tick: bool
    marks: Sequence[Mark]
    summary: str


@dataclass(frozen=True)
class Chart:
    kind: ClassVar[str] = "chart"
    form: Literal["columns", "line"]
    series: Sequence[Series]
    slots: Sequence[Slot]
    axis: Sequence[str]  # From the top down.
    paths: Sequence[tuple[Series, str]]
    table: Table


@dataclass(frozen=True)
class Step:
    """One bar of a waterfall. A total starts at 0."""

    name: Cell
    amount: Cell
    start: float
    end: float
    tone: str


@dataclass(frozen=True)
class Waterfall:
    """Two totals, and the changes that lead from the first to the second."""

    kind: ClassVar[str] = "waterfall"
    steps: Sequence[Step]

    @property
    def bars(self) -> list[tuple[Step, float, float]]:
        """Each step, with its start and its end as shares of the picture's width."""
        ends = [0, *(step.end for step in self.steps)]
        low, width = min(ends), max(ends) - min(ends) or 1
        return [(s, (s.start - low) / width, (s.end - low) / width) for s in self.steps]


@dataclass(frozen=True)
class Folded:
    kind: ClassVar[str] = "folded"
    summary: str
    table: Table


@dataclass(frozen=True)
class Choices:
    """A row of links, like tabs."""

    kind: ClassVar[str] = "choices"
    label: str
    options: Sequence[tuple[str, str | None, bool]]  # Text, link, and whether it is chosen.

    @classmethod
    def single(cls, label: str, text: str, href: str | None) -> "Choices":
        return cls(label, [(text, href, False)])


Content = Table | Chart | Waterfall | Note | Folded | Choices | Form | Quote


@dataclass(frozen=True)
class Card:
    key: str
    title: str
    subtitle: str
    contents: Sequence[Content]
    is_wide: bool = False
    is_side_by_side: bool = False  # Where there is room.
    is_target: bool = False  # A link on its page leads to it.

    @classmethod
    def of_notes(cls, title: str, *notes: str) -> "Card":
        return cls("empty", title, "", [*map(Note, notes)], is_wide=True)


@dataclass(frozen=True)
class Banner:
    level: Literal["alert", "warning", "info", "recovered"]
    title: str
    text: str = ""
    links: Sequence[Cell] = ()
    source: str | None = None  # An open page fetches the banner again from this address.


@dataclass(frozen=True)
class Page:
    key: str
    title: str
    subtitle: str = ""
    tiles: Sequence[Tile] = ()
    cards: Sequence[Card] = ()
    banners: Sequence[Banner] = ()
    actions: Sequence[Choices] = ()
    forms: Sequence[Form] = ()  # Above the cards.


def drop_empty(*widgets: T | Literal[False] | None) -> list[T]:
    """Drop None and False, as in ``drop_empty(table, is_long and note)``."""
    return [widget for widget in widgets if widget]
