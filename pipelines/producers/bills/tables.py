"""Read the CSV exports of Anthropic's Console, OpenAI's dashboard and Cursor's dashboard.

Names of keys and people are never read, and a workspace's name is stored only as a digest.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache

from pipelines.core.text import name_key
from pipelines.ingest.discovery import InputFile
from pipelines.ingest.errors import BadEventError
from pipelines.ingest.table_rows import open_table
from pipelines.producers.adapter import digest, require_value
from pipelines.producers.bill_formats import BILL_COLUMNS
from pipelines.producers.bills import reports
from pipelines.producers.bills.copies import DAY_MS, OTHER_CHARGES, Day, require_dollars
from pipelines.producers.own.cells import parse_amount, parse_time_cell

_CURSOR_USAGE = "the file has no Cost column, so it is not a bill. Export it again with costs"
_NEGATIVE = re.compile(r"(\$?)[-\N{MINUS SIGN}](.*[0-9].*)|(\$?)\((.*)\)")
# Cursor states a cost even for a request that it does not charge for.
_NOT_CHARGED = re.compile(r"notcharged|nocharge|free|credit|userapikey|trial")
_CHARGED = ("ondemand", "usagebased")
_TOKENS = ("Input (w/ Cache Write)", "Input (w/o Cache Write)", "Cache Read", "Output Tokens")
_column_key = cache(name_key)


class _Row:
    def __init__(self, line: int, cells: Mapping[str, str], is_ended: bool) -> None:
        self.line, self._cells, self.is_ended = line, cells, is_ended

    def __getitem__(self, column: str) -> str:
        return self._cells.get(_column_key(column), "")

    def time(self, column: str) -> int:
        return int(self._parse(column, lambda text: parse_time_cell(text, None)))

    def dollars(self, column: str) -> float:
        def parse(text: str) -> float | None:
            credit = _NEGATIVE.fullmatch(text)
            amount = parse_amount(credit[2] or credit[4] if credit else text)
            return -amount if credit and amount else amount

        return self._parse(column, parse)

    def _parse(self, column: str, parse: Callable[[str], float | None]) -> float:
        try:
            return require_value(parse(self[column]) if self[column] else None, column)
        except ValueError as error:
            raise BadEventError(f"{column} {error}", self[column]) from None


def _text(cell: object) -> str:
    return "" if cell is None else " ".join(str(cell).split())


@contextmanager
def _rows(file: InputFile, cost: str, without_cost: str) -> Iterator[Iterator[_Row]]:
    """Yield the rows. An error in the block gets the line of the row that it was reading."""
    line = 1

    def named_rows() -> Iterator[_Row]:
        nonlocal line
        for row in rows:
            line, cells = row.line, [_text(cell) for cell in row.cells]
            if row.problem or len(cells) <= keys.index(_column_key(cost)):
                raise BadEventError(row.problem or "the row has fewer cells than the header")
            yield _Row(line, dict(zip(keys, cells, strict=False)), row.is_ended)

    try:
        with open_table(file.path, BILL_COLUMNS, refuse_bad_bytes=False) as (header, rows):
            keys = [*map(name_key, header)]
            if (count := keys.count(name_key(cost))) != 1:
                raise BadEventError(f"the column {cost} is there twice" if count else without_cost)
            yield named_rows()
    except BadEventError as problem:
        problem.line = problem.line or line
        raise


def read_anthropic_table(file: InputFile) -> list[Day]:
    days: dict[int, Day] = {}
    day = None
    with _rows(file, "cost_usd", reports.ANTHROPIC_USAGE) as rows:
        for row in rows:
            at = row.time("usage_date_utc")
            day = days.setdefault(at // DAY_MS, Day(row.line, "anthropic", at))
            model = row["model"] if row["model"].strip("-") else OTHER_CHARGES
            day.add(digest(row["workspace"].lower()), model, row.dollars("cost_usd"))
    # The Console exports one workspace or all. Two exports of all never add up, even if a
    # workspace was renamed between them.
    is_whole = len({scope for each in days.values() for scope in each.scopes}) > 1
    for each in days.values():
        each.is_whole_account, each.may_be_cut = is_whole, each is day and len(days) > 1
    return list(days.values())


def read_openai_table(file: InputFile) -> list[Day]:
    days: dict[tuple[int, str], Day] = {}
    with _rows(file, "amount_value", reports.OPENAI_USAGE) as rows:
        for row in rows:
            at, organization = row.time("start_time"), row["organization_id"]
            new = Day(row.line, "openai", at, organization or None)
            day = days.setdefault((new.starts_at, organization), new)
            if row["amount_value"] or row["line_item"]:  # A day without charges has neither.
                require_dollars(row["amount_currency"])
                dollars = row.dollars("amount_value")
                reports.add_openai_cost(day, row["project_id"], row["line_item"], dollars)
    return list(days.values())


def read_cursor_table(file: InputFile) -> list[Day]:
    """Each request is a scope, so that overlapping exports and those of several people combine."""
    days: list[Day] = []
    seen: Counter[str] = Counter()
    with _rows(file, "Cost", _CURSOR_USAGE) as rows:
        for row in rows:
            at, model = row.time("Date"), row["Model"].lower() or OTHER_CHARGES
            # A request has no id, and a spreadsheet drops the seconds and reformats the numbers.
            tokens = [re.sub(r"[.,]0{1,2}$|\D", "", row[column]) for column in _TOKENS]
            seen[request := digest(at // 60_000, model, tokens)] += 1
            days.append(day := Day(row.line, "cursor", at))
            dollars, is_included = _cursor_cost(row)
            day.add(digest(request, seen[request]), model, dollars, is_included=is_included)
            if not row.is_ended:  # The cost is the last cell, and may have lost digits.
                day.may_be_cut, day.row_count = True, 0
    return days


def _cursor_cost(row: _Row) -> tuple[float, bool]:
    """Return a request's dollars, and whether a plan includes them."""
    column = "Cost to you" if row["Cost to you"] else "Cost"
    kind, is_number = name_key(row["Kind"]), any(map(str.isdigit, row[column]))
    if _NOT_CHARGED.search(kind) or name_key(row[column]) == "free":
        return 0, False
    if kind.startswith("included") or name_key(row[column]) == "included":
        return row.dollars(column) if is_number else 0, True
    if kind not in _CHARGED:
        raise BadEventError("Kind does not say whether the request was charged", row["Kind"])
    return row.dollars(column), False
