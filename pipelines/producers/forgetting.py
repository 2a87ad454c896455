"""Forgotten people out of the lines that Closeout itself writes to the inbox.

A line must read as its stored event does, so this does to JSON what ``ingest.forgetting`` does to
rows.
"""

from contextlib import suppress
from typing import Any

import msgspec

from pipelines.core.forgotten import FORGOTTEN, Forgotten, forgotten_channel
from pipelines.core.json import Json
from pipelines.core.text import tidy_id
from pipelines.core.times import parse_ms
from pipelines.ingest.forgetting import LABEL_LISTS, NO_PERSON, PEOPLE, TIMES
from pipelines.producers.switchboard.points import REVIEW_POINT, RUN_POINT


def lines_without_people(lines: bytes, forgotten: Forgotten) -> bytes:
    if not forgotten:
        return lines
    return b"\n".join(_line(line, forgotten) for line in lines.split(b"\n"))


def _line(line: bytes, forgotten: Forgotten) -> bytes:
    try:
        event = msgspec.json.decode(line, type=dict[str, Any])
    except (msgspec.DecodeError, UnicodeDecodeError):
        return forgotten.scrubbed_bytes(line)
    before = msgspec.json.encode(event)
    if "closeoutFacts" in event:
        _bundle(event, forgotten)
    elif "blob1" in event:
        _point(event, forgotten)
    elif isinstance(record := event.get("record", event), dict):
        _Event(record, record.get("finishedAt"), "userId", forgotten).forget(
            ["userId"], "channelId"
        )
    after = msgspec.json.encode(event)
    return line if after == before else after


def _bundle(bundle: Json, forgotten: Forgotten) -> None:
    _Event(bundle, bundle.get("receivedAt"), "requester", forgotten).forget_in_labels("set")
    for fact in bundle.get("facts", []):
        at = next(filter(None, map(fact.get, TIMES)), fact.get("end_ns", 0) // 10**6)
        event = _Event(fact, at, "requester", forgotten)
        for key in LABEL_LISTS:
            event.forget_in_labels(key)
        event.forget(PEOPLE, "channel")


def _point(row: Json, forgotten: Forgotten) -> None:
    layout = REVIEW_POINT if str(row["blob1"]).strip().startswith("review") else RUN_POINT
    # The first blob is the schema's word.
    keys = {name: f"blob{place}" for place, name in enumerate(layout.blobs, 2)}
    at = row.get(f"double{list(layout.doubles).index('finished_at') + 1}")
    event = _Event(row, at, keys["requester"], forgotten)
    event.forget([keys["requester"]], keys.get("channel", ""))


class _Event:
    def __init__(self, fields: Json, at: object, requester: str, forgotten: Forgotten) -> None:
        self._fields, self._forgotten, self._is_old = fields, forgotten, False
        with suppress(ValueError):
            self._is_old = parse_ms(at) < forgotten.before_ms
        self._outlived = self._text(requester) if self._is_old else ""

    def forget(self, people: list[str] | tuple[str, ...], channel: str) -> None:
        for key in people:
            if (text := self._text(key)) and (self._is_old or self._forgotten.knows(text)):
                self._fields[key] = FORGOTTEN
        if (text := self._text(channel)) and self._is_gone(text, self._outlived):
            self._fields[channel] = forgotten_channel(text)

    def forget_in_labels(self, key: str) -> None:
        pairs = self._fields.get(key) or []
        outlived = self._outlived or (dict(pairs).get("requester", "") if self._is_old else "")
        for pair in pairs:
            if pair[0] not in NO_PERSON and self._is_gone(pair[1], outlived):
                pair[1] = FORGOTTEN

    def _is_gone(self, text: str, outlived: str) -> bool:
        return text == outlived or self._forgotten.knows(text)

    def _text(self, key: str) -> str:
        value = self._fields.get(key)
        return tidy_id(str(value)) if isinstance(value, str | int) else ""
