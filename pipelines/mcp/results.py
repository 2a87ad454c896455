"""Shorten a tool's result, so that a client will show it to a model."""

import json
from collections.abc import Iterator
from typing import Any

from pipelines.core.json import Json

MAX_CHARACTERS = 40_000  # Claude Code hides a result of over 25,000 tokens.
_SERIES_SUFFIXES = ("day", "hour")  # Of lists with a row for each day or hour.
_ADVICE = (
    "The result was too long, so the lists in `lists` were shortened. Totals still cover"
    " everything. For the rest, ask for fewer days, add a filter, or page with a smaller limit."
)


def as_text(answer: Json) -> str:
    return json.dumps(answer, ensure_ascii=False, separators=(",", ":"))


def truncate_result(data: object) -> Json:
    """Wrap ``data`` in an answer, and shorten its lists to fit. ``truncated`` names those lists.

    A series is emptied, because part of one would read as the whole range. Other lists are in order
    of importance, and lose their ends.
    """
    answer: Json = {"data": json.loads(json.dumps(data))}
    cut: Json = {}
    while len(as_text(answer)) > MAX_CHARACTERS and (lists := dict(_find_lists(answer["data"]))):
        path = max(lists, key=lambda name: len(json.dumps(lists[name])))
        rows = lists[path]
        kept = 0 if path.lower().endswith(_SERIES_SUFFIXES) else len(rows) // 2
        cut[path] = {"shown": kept, "total": cut[path]["total"] if path in cut else len(rows)}
        del rows[kept:]
        answer = {"truncated": {"advice": _ADVICE, "lists": cut}, "data": answer["data"]}
    return answer


def _find_lists(value: object, path: str = "") -> Iterator[tuple[str, list[Any]]]:
    """Yield each non-empty list in nested dicts, with its dotted path."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _find_lists(inner, f"{path}.{key}".removeprefix("."))
    elif isinstance(value, list) and value:
        yield path, value
