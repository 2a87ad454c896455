"""Remove forgotten people from the lines that Closeout itself writes to the inbox.

A line must still match its stored event, so both are cleaned by the same rule.
"""

from contextlib import suppress
from typing import Any

import msgspec

from pipelines.core.json import Json
from pipelines.core.times import parse_ms
from pipelines.forgetting.people import Forgotten
from pipelines.forgetting.rows import TIMES, replacements
from pipelines.producers.fact_tables import FACT_TABLES
from pipelines.producers.switchboard.close_fields import CLOSE_FIELDS
from pipelines.producers.switchboard.points import REVIEW_POINT, RUN_POINT
from pipelines.producers.switchboard.tables import SWITCHBOARD_TABLES
from pipelines.warehouse.tables import PersonalColumns

_CLOSE_KEYS = {field.path: field.holds for field in CLOSE_FIELDS if field.holds}
_FACT_KEYS = {
    name: holds
    for facts in FACT_TABLES.values()
    for name, holds in facts.table.personal_columns.items()
}


def lines_without_people(lines: bytes, forgotten: Forgotten) -> bytes:
    if not forgotten:
        return lines
    return b"\n".join(_clean_line(line, forgotten) for line in lines.split(b"\n"))


def _clean_line(line: bytes, forgotten: Forgotten) -> bytes:
    try:
        event = msgspec.json.decode(line, type=dict[str, Any])
    except (msgspec.DecodeError, UnicodeDecodeError):
        return forgotten.scrub(line)
    before = msgspec.json.encode(event)
    if "closeoutFacts" in event:
        _clean_fields(event, {"set": "labels"}, event.get("receivedAt"), forgotten)
        for fact in event.get("facts", []):
            at = next(filter(None, map(fact.get, TIMES)), fact.get("end_ns", 0) // 10**6)
            _clean_fields(fact, _FACT_KEYS, at, forgotten)
    elif "needsTriage" in event:  # A pulled issue.
        _clean_fields(event, {"assignee": "user", "title": "text"}, None, forgotten)
        event["labels"] = list(map(forgotten.scrub, event["labels"]))
    elif "blob1" in event:
        _clean_point(event, forgotten)
    elif isinstance(record := event.get("record", event), dict):
        _clean_fields(record, _CLOSE_KEYS, record.get("finishedAt"), forgotten)
    after = msgspec.json.encode(event)
    return line if after == before else after


def _clean_point(row: Json, forgotten: Forgotten) -> None:
    is_review = str(row["blob1"]).strip().startswith("review")
    layout = REVIEW_POINT if is_review else RUN_POINT
    table = SWITCHBOARD_TABLES["raw_review_points" if is_review else "raw_run_points"].table
    # The first blob holds the schema version.
    blob_keys = {name: f"blob{number}" for number, name in enumerate(layout.blobs, 2)}
    keys = {blob_keys[name]: holds for name, holds in table.personal_columns.items()}
    _clean_fields(
        row, keys, row.get(f"double{list(layout.doubles).index('finished_at') + 1}"), forgotten
    )


def _clean_fields(fields: Json, keys: PersonalColumns, time: object, forgotten: Forgotten) -> None:
    is_expired = False
    with suppress(ValueError):
        is_expired = parse_ms(time) < forgotten.before_ms
    fields |= replacements(fields, keys, forgotten, is_expired=is_expired)
