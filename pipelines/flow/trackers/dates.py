"""Parse the dates of one export, as trackers and spreadsheets write them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, time, timedelta
from functools import cache, partial

from pipelines.core.times import from_ms
from pipelines.flow.reading import RefusedExportError
from pipelines.flow.times import naive_utc
from pipelines.flow.trackers.issue import Issue
from pipelines.producers.own.cells import parse_time_cell

_NUMERIC = re.compile(r"([0-9]{1,2})([-/.])([0-9]{1,2})\2([0-9]{4}|[0-9]{2})\b(.*)")
_SERIAL = re.compile(r"[3-7][0-9]{4}([.,][0-9]+)?")  # Excel's count of days.
_EXCEL_EPOCH = datetime.fromisoformat("1899-12-30")
# Jira's two defaults and JavaScript's. A general parser is slow, and inverts `GMT+0200`.
_FORMATS = ("%d/%b/%y %I:%M %p", "%d/%b/%y %H:%M", "%a %b %d %Y %H:%M:%S GMT%z")
_QUOTABLE = re.compile(r"[0-9]{1,4}\W{1,2}\w{1,9}\W{1,2}[0-9][0-9 :.apm]{1,16}", re.IGNORECASE)


def parse_dates(issues: Sequence[Issue]) -> None:
    """Fill in each issue's ``times``, or its ``problem``."""
    parse = cache(partial(_parse, is_day_first=_is_day_first(issues)))
    for issue in issues:
        for step, (column, text) in issue.dates.items():
            try:
                moment = parse(text)
                if not 1900 <= moment.year <= 2999:
                    raise ValueError
            except ValueError:
                if step != "updated":  # Only a hint, as in `tasks`.
                    quoted = text if _QUOTABLE.fullmatch(text) else None
                    problem = RefusedExportError(f"{column} is not a date", text, detail=quoted)
                    issue.problem = issue.problem or problem.reason
                continue
            if step == "due" and moment.time() == time():  # Trackers write a day as its midnight.
                moment = datetime.combine(moment, time.max)
            issue.times[step] = naive_utc(moment)


def _is_day_first(issues: Sequence[Issue]) -> bool:
    """Whether 03/12/2026 is in December, going by the file's dates that have only one reading."""
    dates = [
        (int(match[1]), int(match[3]), issue.line, column, text)
        for issue in issues
        for column, text in issue.dates.values()
        if (match := _NUMERIC.match(text)) and match[2] != "."
    ]
    orders = {first > 12 for first, second, *_ in dates if (first > 12) != (second > 12)}
    if len(orders) != 1:
        for first, second, line, column, text in dates:
            if first != second and max(first, second) <= 12:
                raise RefusedExportError(
                    f'{column} on line {line} is "{text[:22]}", and the other dates do not show'
                    " whether the day or the month is first; use the tracker's own file, or"
                    " format the dates like 2026-12-03 09:15"
                )
    return True in orders


def _parse(text: str, *, is_day_first: bool) -> datetime:
    with suppress(ValueError):
        if "-" in text:
            return datetime.fromisoformat(text)
    text = " ".join(text.partition(" (")[0].replace("/Sept/", "/Sep/").split())
    for layout in _FORMATS:
        with suppress(ValueError):
            return datetime.strptime(text, layout)  # noqa: DTZ007 - A time without a zone is UTC.
    if _SERIAL.fullmatch(text):
        return _EXCEL_EPOCH + timedelta(seconds=round(float(text.replace(",", ".")) * 86_400))
    if match := _NUMERIC.match(text):
        month, day = int(match[1]), int(match[3])
        if month > 12 or (day <= 12 and (is_day_first or match[2] == ".")):
            month, day = day, month
        text = f"{('20' + match[4])[-4:]}-{month:02}-{day:02}{match[5]}"
    if (epoch_ms := parse_time_cell(re.sub(r"GMT(?=[-+])", "", text), None)) is None:
        raise ValueError
    return from_ms(epoch_ms)
