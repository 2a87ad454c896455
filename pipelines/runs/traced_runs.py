"""The ``traced_runs`` table: every changed trace's spans, read back and made into runs."""

from collections.abc import Iterator
from itertools import groupby, islice

import polars as pl

from pipelines.core.json import Json
from pipelines.producers.fact_tables import as_frame, columns_of
from pipelines.producers.facts import Label, Span, Usage
from pipelines.runs.loaded import still_loaded
from pipelines.runs.traces import TracedClose, TracedRun, runs_in_trace
from pipelines.warehouse.connection import Connection
from pipelines.warehouse.frames import append, batches

_RUNS_AT_ONCE = 20_000
# The columns that a run has besides those of its close.
_PLACE: Json = {"event_id": int, "file": str, "line": int, "trace_id": str}
_PLACE["settles_at"] = pl.Datetime("ms")
_SPAN_COLUMNS = [column.name for column in columns_of(Span)]


def fill_traced_runs(connection: Connection, traces: str) -> None:
    # Of two copies of a span that differ, a later adapter's wins, and then the earlier finish.
    query = f"""
        select event_id, file, line, {", ".join(_SPAN_COLUMNS)}
        from {still_loaded("raw_spans", traces)}
        order by trace_id, span_id, revision desc, end_ns, ({", ".join(_SPAN_COLUMNS)})
    """
    rows = (row for frame in batches(connection, query) for row in frame.iter_rows(named=True))
    found = (run for _, trace in groupby(rows, lambda row: row["trace_id"]) for run in _runs(trace))
    while some := list(islice(found, _RUNS_AT_ONCE)):
        places = pl.DataFrame([row | {"settles_at": run.settles_at} for row, run in some], _PLACE)
        closes = as_frame(TracedClose, [run.close for _, run in some])
        append(connection, "traced_runs", places.hstack(closes))


def _runs(trace: Iterator[Json]) -> Iterator[tuple[Json, TracedRun]]:
    rows = {span_id: next(copies) for span_id, copies in groupby(trace, lambda row: row["span_id"])}
    return ((rows[run.span.span_id], run) for run in runs_in_trace(map(_span, rows.values())))


def _span(row: Json) -> Span:
    span = Span(*(row[name] for name in _SPAN_COLUMNS))
    span.usage = row["usage"] and Usage(**row["usage"])
    span.extra_usage = tuple(Usage(**usage) for usage in row["extra_usage"])
    span.stated = tuple(Label(**pair) for pair in row["stated"])
    return span
