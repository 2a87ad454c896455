"""Read and validate ``people.csv``. An error names lines, and never quotes a person's details."""

import csv
import io
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from pathlib import Path

from pipelines.core.errors import CloseoutError
from pipelines.core.run_values import check_label
from pipelines.core.settings import Settings
from pipelines.core.text import name_key, normalise_name
from pipelines.core.vocabulary import NOT_RECORDED
from pipelines.forgetting.people import FORGOTTEN, read_forgotten
from pipelines.ingest.lookup_files import bad_line, read_lookup

_FIELDS = ("id", "name", "aliases", "from", "to", "plan")
_OTHER_SPELLINGS = {"costcenter": "costcentre", "alias": "aliases"}
_DAY_FORMATS = (
    *("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y"),
    *("%d %b %Y", "%d-%b-%Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y"),
)
_TIME_OF_DAY = re.compile(r"[T ]\d\d?:\d\d.*")
# A spreadsheet's "Total", "Grand Total" or "payments Total", or a report's "Total employees: 40".
_TOTAL = re.compile(r"(.* )?(sub-?)?total( \w+(?=:)|s)?[\W\d]*", re.IGNORECASE)
_FIGURE = re.compile(r"[\W\d]*(\d \w+)?")  # Such as "$1,200" or "40 people".


@dataclass(frozen=True)
class Period:
    """One row of the file: a person, from one day to another."""

    line: int
    ids: tuple[str, ...]  # The id, then the aliases, as written.
    name: str
    first: date
    last: date
    plan: str
    labels: dict[str, str]


@dataclass(frozen=True)
class Person:
    periods: list[Period]  # In the order of the file.

    @property
    def id(self) -> str:
        return self.periods[0].ids[0]

    @property
    def spellings(self) -> set[str]:
        """The id and every alias, as written."""
        return {text for period in self.periods for text in period.ids}

    @property
    def aliases(self) -> list[str]:
        """The id and every alias, in lower case."""
        return sorted({text.lower() for text in self.spellings})


def read_people(settings: Settings) -> list[Person]:
    """Return the people in the data folder's ``people.csv``, or none if there is no such file."""
    path, labels = settings.folder.people, settings.people.label_names
    if not path.exists():
        return []
    positions, rows = _read_rows(settings)
    people: dict[str, Person] = {}
    first_uses: dict[str, Period] = {}
    for line, cells in rows.items():
        try:
            period = _parse_row(line, {name: cells[at] for name, at in positions.items()}, labels)
        except ValueError as error:
            raise bad_line(path, line, str(error)) from None
        key = period.ids[0].lower()
        people.setdefault(key, Person([])).periods.append(period)
        for text in period.ids:
            if (other := first_uses.setdefault(text.lower(), period)).ids[0].lower() != key:
                problem = f"an id or alias here also belongs to the person on line {other.line}"
                raise bad_line(path, line, problem)
    for person in people.values():
        for earlier, later in pairwise(sorted(person.periods, key=lambda period: period.first)):
            if later.first <= earlier.last:
                problem = (
                    f"its days overlap those of the same person on line {earlier.line}."
                    " `from` and `to` are both included, so end one row before the next begins"
                )
                raise bad_line(path, later.line, problem)
    return list(people.values())


def without_private_columns(settings: Settings) -> bytes:
    """Return the file for a backup: only the columns that may be stored, and nobody forgotten."""
    positions, rows = _read_rows(settings)
    forgotten, text = read_forgotten(settings.folder), io.StringIO()
    kept = (cells for cells in rows.values() if not forgotten.includes(cells[positions["id"]]))
    stored = ([forgotten.scrub(cells[at]) for at in positions.values()] for cells in kept)
    csv.writer(text).writerows([list(positions), *stored])
    return text.getvalue().encode()


def _read_rows(settings: Settings) -> tuple[dict[str, int], dict[int, list[str]]]:
    """Return the columns' positions, and the rows that hold people, by line."""
    path = settings.folder.people
    header, rows = read_lookup(path, [*_FIELDS, *settings.people.label_names])
    positions = _find_columns(path, header, settings)
    rows = {line: cells for line, cells in rows.items() if not _is_total(cells)}
    ids = [cells[positions["id"]] for cells in rows.values() if any(cells[1:])]
    # Words alone on a line, such as "Exported on 3 May", are a note unless ids are words too.
    if ids and not any(" " in text for text in ids):
        rows = {line: cells for line, cells in rows.items() if any(cells[1:]) or _is_word(cells[0])}
    return positions, rows


def _is_word(text: str) -> bool:
    return " " not in text and any(map(str.isalnum, text))


def _is_total(cells: Sequence[str]) -> bool:
    """Whether the row has only the word for a total, and figures. A person's row has more text."""
    texts = [cell for cell in cells if not _FIGURE.fullmatch(cell)]
    return len(texts) == 1 and bool(_TOTAL.fullmatch(texts[0]))


def _find_columns(path: Path, header: Sequence[str], settings: Settings) -> dict[str, int]:
    """Return the position of each column that may be stored. The others are never read."""

    def key(title: str) -> str:
        return _OTHER_SPELLINGS.get(name_key(title), name_key(title))

    keys, positions = [*map(key, header)], {}
    for name in (*_FIELDS, *settings.people.label_names):
        if keys.count(key(name)) > 1:
            raise CloseoutError(f"{path.name} has more than one column `{name}`.")
        if key(name) in keys:
            positions[name] = keys.index(key(name))
    for name in ("id", *map(normalise_name, settings.people.labels)):
        if name not in positions:
            raise CloseoutError(f"{path.name} needs a header with the column `{name}`.")
    return positions


def _parse_row(line: int, row: dict[str, str], label_names: Sequence[str]) -> Period:
    if not row["id"]:
        raise ValueError("`id` is empty")
    aliases = (alias.strip() for alias in re.split(r"[;,\n]", row.get("aliases", "")))
    ids = (row["id"], *filter(None, aliases))
    if reserved := {FORGOTTEN, NOT_RECORDED}.intersection(map(str.lower, ids)):
        raise ValueError(f"`{min(reserved)}` cannot be a person's id")
    first, last = _parse_day(row, "from") or date.min, _parse_day(row, "to") or date.max
    if first > last:
        raise ValueError("`from` is after `to`")
    labels = {name: row[name] for name in label_names if row.get(name)}
    for name, value in labels.items():
        check_label(name, value)
    return Period(line, ids, row.get("name", ""), first, last, row.get("plan", ""), labels)


def _parse_day(row: dict[str, str], column: str) -> date | None:
    """Parse a day in any common format, unless it could be two different days."""
    if not (text := _TIME_OF_DAY.sub("", row.get(column, ""))):
        return None
    days = set()
    for day_format in _DAY_FORMATS:
        with suppress(ValueError):
            days.add(date(*time.strptime(text, day_format)[:3]))
    if len(days) != 1:
        problem = f"could be {' or '.join(map(str, sorted(days)))}" if days else "is not a day"
        raise ValueError(f"`{column}` {problem}; write it as YYYY-MM-DD")
    return days.pop()
