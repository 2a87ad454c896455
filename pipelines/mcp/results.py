"""A tool's result, kept short enough for a client to show it to a model."""

import json
from collections.abc import Iterator
from typing import Any

from pipelines.core.json import Json

MOST_CHARACTERS = 40_000  # Claude Code, for one, shows no result of over 25,000 tokens.
_SERIES = ("day", "hour")  # How the name of a list with a row for each day or hour ends.
_ADVICE = (
    "The result was too long, so the lists in `lists` were shortened. Totals still cover"
    " everything. For the rest, ask for fewer days, add a filter, or page with a smaller limit."
)


def as_text(answer: Json) -> str:
    return json.dumps(answer, ensure_ascii=False, separators=(",", ":"))


def truncate_result(data: object) -> Json:
    """The answer for ``data``. If lists had to be shortened, ``truncated`` names each one.

    A series is emptied, because part of one would read as the whole range. Other lists are in
    order of importance, and lose their ends.
    """
    answer: Json = {"data": json.loads(json.dumps(data))}
    cut: Json = {}
    while len(as_text(answer)) > MOST_CHARACTERS and (lists := dict(_lists(answer["data"]))):
        path = max(lists, key=lambda name: len(json.dumps(lists[name])))
        rows = lists[path]
        kept = 0 if path.lower().endswith(_SERIES) else len(rows) // 2
        cut[path] = {"shown": kept, "total": cut[path]["total"] if path in cut else len(rows)}
        del rows[kept:]
        answer = {"truncated": {"advice": _ADVICE, "lists": cut}, "data": answer["data"]}
    return answer


def _lists(value: object, path: str = "") -> Iterator[tuple[str, list[Any]]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _lists(inner, f"{path}.{key}".removeprefix("."))
    elif isinstance(value, list) and value:
        yield path, value
