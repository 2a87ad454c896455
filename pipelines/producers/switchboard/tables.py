"""The raw tables of Switchboard's five kinds of event."""

from dataclasses import replace
from pathlib import Path

from pipelines.ingest.tables import EventTable, raw_tables
from pipelines.producers.switchboard.close_fields import CLOSE_FIELDS
from pipelines.producers.switchboard.points import REVIEW_POINT, RUN_POINT, Layout
from pipelines.warehouse.tables import Column

# A point's column holds the same kind of personal data as the close's column of that name.
_HOLDS = {field.column: field.holds for field in CLOSE_FIELDS}
_RANDOM = ("run_id", "review_head", "head_sha", "posted_head")


def _point_columns(layout: Layout) -> list[Column]:
    types = dict.fromkeys(layout.blobs, "varchar") | dict.fromkeys(layout.doubles, "double")
    cast = {"finished_at": "timestamp", "pull_request": "bigint"}
    return [
        Column(
            name,
            cast.get(name, sql_type),
            f"The point's `{layout.position(name)}`.",
            _HOLDS.get(name),
        )
        for name, sql_type in types.items()
    ]


_RUN_COLUMNS = {
    "raw_closes": [
        Column(column, kind.sql_type, kind.description.format(path), holds, column not in _RANDOM)
        for column, path, kind, *_, holds in CLOSE_FIELDS
    ],
    "raw_run_points": _point_columns(RUN_POINT),
    "raw_review_points": _point_columns(REVIEW_POINT),
}
SWITCHBOARD_TABLES = {
    name: EventTable(
        replace(table, columns=(*table.columns, *_RUN_COLUMNS.get(name, ()))),
        "run_id, finished_at" if name in _RUN_COLUMNS else "observed_at",
    )
    for name, table in raw_tables(Path(__file__).with_name("tables.yml")).items()
}
