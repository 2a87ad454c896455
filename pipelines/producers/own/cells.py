"""Parses values as people and spreadsheets write them. A bad value raises ValueError."""

import json
import re
import warnings
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

from dateutil import parser

from pipelines.core.text import normalise_id
from pipelines.core.times import END_MS, NUMBER, parse_ms
from pipelines.producers.facts import MAX_MEASURE, MAX_SHORT_TEXT_LENGTH

_BLANKS = frozenset({"", "null", "\\n", "nan", "#n/a", "n/a"})
_PLACEHOLDERS = frozenset({"-", "\N{EN DASH}", "\N{EM DASH}", "na", "none", "nat"})
_ROUNDED_ID = re.compile(r"[0-9][.,][0-9]+E\+[0-9]+")
_GROUPED = re.compile(r"[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]+)?")
_GROUPED_BY_DOTS = re.compile(r"[1-9][0-9]{0,2}(\.[0-9]{3})+(,[0-9]+)?")
_DECIMAL_COMMA = re.compile(r"[0-9]+,[0-9]+")
_AMBIGUOUS = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")
_SPACED = re.compile(r"(?<=[0-9])[\s'](?=[0-9]{3}\b)")
_DEFAULT_DATES = (datetime(2000, 1, 1), datetime(2004, 3, 3))  # noqa: DTZ001


def is_blank(value: object) -> bool:
    if isinstance(value, str):
        return value.strip().lower() in _BLANKS
    return value is None or value != value  # A data frame writes a missing value as NaN.


def parse_name(value: object) -> str:
    """Parse a short name or id from text, a whole number or a UUID."""
    if isinstance(value, float | Decimal) and -(2**53) < value < 2**53 and value == int(value):
        value = int(value)
    if isinstance(value, bytes) and len(value) == 16:
        value = UUID(bytes=value)
    if isinstance(value, bool) or not isinstance(value, str | int | UUID):
        raise ValueError("is neither text nor a whole number")
    if len(text := normalise_id(str(value))) > MAX_SHORT_TEXT_LENGTH:
        raise ValueError(f"is over {MAX_SHORT_TEXT_LENGTH} characters")
    return text


def parse_run_id(value: object) -> str:
    if _ROUNDED_ID.fullmatch(text := parse_name(value)):
        raise ValueError("was rounded by a spreadsheet; save the column as text")
    return text


def parse_label(value: object) -> str:
    return json.dumps(value) if isinstance(value, bool | float) else parse_name(value)


def parse_nested(value: object) -> Any:
    """Parse an object or array, which may be JSON text or a Parquet map's list of pairs."""
    if isinstance(value, str):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            value = None
    if isinstance(value, list) and all(isinstance(item, tuple) for item in value):
        return dict(value)
    if not isinstance(value, dict | list):
        raise ValueError("is neither an object nor an array")
    return value


def parse_amount(value: object, *, is_whole: bool = False) -> float | None:
    """Parse a number from 0 to 10^12. A placeholder such as `-` becomes None."""
    if isinstance(value, str):
        if value.strip().lower() in _PLACEHOLDERS:
            return None
        value = _parse_number_text(value, is_whole=is_whole)
    if isinstance(value, bool) or not isinstance(value, int | float | Decimal):
        raise ValueError("is not a number")
    if not 0 <= value <= MAX_MEASURE or (is_whole and value != int(value)):
        raise ValueError(f"is not a {'whole ' * is_whole}number from 0 to 10^12")
    return float(value)


def parse_count(value: object) -> int | None:
    return None if (number := parse_amount(value, is_whole=True)) is None else int(number)


def parse_duration(value: object, unit_ms: int = 1) -> int | None:
    # In seconds, `1,500` could be one and a half.
    is_grouped = unit_ms == 1 and isinstance(value, str) and _GROUPED.fullmatch(value.strip())
    number = parse_amount(str(value).replace(",", "") if is_grouped else value)
    return None if number is None else min(int(Decimal(str(number)) * unit_ms), MAX_MEASURE)


def parse_positive(value: object) -> int | None:
    if (number := parse_count(value.strip().lstrip("#") if isinstance(value, str) else value)) == 0:
        raise ValueError("is not a whole number from 1")
    return number


def _parse_number_text(raw: str, *, is_whole: bool) -> float:
    """Parse text such as `$1,234.50` or `1.234,5`, refusing ambiguous separators."""
    text = _SPACED.sub("", raw.strip().removeprefix("$").removesuffix("$").strip())
    if _AMBIGUOUS.fullmatch(text) and ("," in text) != is_whole:
        raise ValueError("can be read in two ways; write it without a thousands separator")
    if _GROUPED.fullmatch(text):
        text = text.replace(",", "")
    elif _DECIMAL_COMMA.fullmatch(text) or (
        _GROUPED_BY_DOTS.fullmatch(text) and text.count(".") + text.count(",") > 1
    ):
        text = text.replace(".", "").replace(",", ".")
    if not NUMBER.fullmatch(text):
        raise ValueError("is not a number")
    return float(text)


def parse_time_cell(value: object, zone: str | None) -> int | None:
    """Parse epoch seconds, milliseconds or a date to epoch milliseconds. ``zone`` is a default."""
    if isinstance(value, str):
        text = value.strip()
        if text.lower() in _PLACEHOLDERS:
            return None
        value = float(text) if NUMBER.fullmatch(text) else _parse_time_text(text)
    if isinstance(value, date):
        moment = value if isinstance(value, datetime) else datetime.combine(value, time())
        value = moment if moment.tzinfo else moment.replace(tzinfo=ZoneInfo(zone or "UTC"))
    elif isinstance(value, int | float | Decimal) and not isinstance(value, bool):
        value = round(value * 1000) if 0 < value < END_MS // 1000 else value
        value = float(value) if isinstance(value, Decimal) else value
    return parse_ms(value)


def _parse_time_text(text: str) -> datetime:
    """Parse a date and time, refusing text whose day, month or year is ambiguous."""
    try:
        return datetime.fromisoformat(text.upper())
    except ValueError:
        is_year_first = text[:4].isdigit()
    orders = zip(_DEFAULT_DATES, (False, not is_year_first), strict=True)
    try:
        with warnings.catch_warnings(action="error"):  # An unknown zone only warns.
            # Two default dates reveal a missing part, and two day orders an ambiguous date.
            readings = {parser.parse(text[:100], default=d, dayfirst=first) for d, first in orders}
    except (ValueError, ArithmeticError, Warning):
        raise ValueError("is not a time like 2026-12-01T09:00:00Z") from None
    if len(readings) > 1:
        raise ValueError("leaves its day, month or year in doubt; write it like 2026-12-01 09:00")
    return readings.pop()
