"""Build ``traced_runs`` from the stored spans of each changed trace."""

from collections.abc import Iterator
from itertools import groupby, islice

import polars as pl

from pipelines.core.json import Json
from pipelines.models.sql_files import macro_sql
from pipelines.producers.fact_tables import as_frame, columns_of
from pipelines.producers.facts import Label, Span, Usage
from pipelines.runs.loaded import still_loaded
from pipelines.runs.traces import TracedClose, TracedRun, runs_in_trace
from pipelines.warehouse.connection import Connection, has_rows
from pipelines.warehouse.frames import append, batches

_BATCH_SIZE = 20_000
# The columns that a run has besides those of its close.
_EXTRA_COLUMNS: Json = {"event_id": int, "file": str, "line": int, "trace_id": str}
_EXTRA_COLUMNS["settles_at"] = pl.Datetime("ms")
_SPAN_COLUMNS = [column.name for column in columns_of(Span)]


def fill_traced_runs(connection: Connection, traces: str) -> None:
    """Add the runs of the traces that meet the SQL condition ``traces``."""
    if not has_rows(connection, "raw_spans"):
        return
    # The first personal token to send a trace owns it, and a shared token only adds missing spans.
    # Of two copies of a span that differ, a later adapter's wins, and then the earlier finish.
    query = f"""
        select
            event_id, file, line, {", ".join(_SPAN_COLUMNS)},
            {macro_sql("events", "owner")} as owner,
            arg_min(owner, arrival) over (partition by trace_id) as trace_owner
        from {still_loaded("raw_spans", traces)}
        qualify (owner is null or owner = trace_owner)
            and {macro_sql("events", "is_first_shared_token", "(partition by trace_id, span_id)")}
        order by trace_id, span_id, owner, revision desc, end_ns, ({", ".join(_SPAN_COLUMNS)})
    """
    rows = (row for frame in batches(connection, query) for row in frame.iter_rows(named=True))
    runs = (
        run
        for _, trace in groupby(rows, lambda row: row["trace_id"])
        for run in _runs_with_rows(trace)
    )
    while batch := list(islice(runs, _BATCH_SIZE)):
        extras = pl.DataFrame(
            [row | {"settles_at": run.settles_at} for row, run in batch], _EXTRA_COLUMNS
        )
        closes = as_frame(TracedClose, [run.close for _, run in batch])
        append(connection, "traced_runs", extras.hstack(closes))


def _runs_with_rows(trace: Iterator[Json]) -> Iterator[tuple[Json, TracedRun]]:
    """Return one trace's runs, each with its span's raw row. A span's first copy is used."""
    rows = {span_id: next(copies) for span_id, copies in groupby(trace, lambda row: row["span_id"])}
    return (
        (rows[run.span.span_id], run) for run in runs_in_trace(map(_span_from_row, rows.values()))
    )


def _span_from_row(row: Json) -> Span:
    span = Span(**{name: row[name] for name in _SPAN_COLUMNS})
    span.usage = row["usage"] and Usage(**row["usage"])
    span.extra_usage = tuple(Usage(**usage) for usage in row["extra_usage"])
    span.stated = tuple(Label(**pair) for pair in row["stated"])
    if row["owner"] != row["trace_owner"]:  # Such a span can add a call, and nothing else.
        span.role, span.outcome, span.stated = "call" if span.role == "call" else None, None, ()
        span.usage = span.usage if span.role else None
        span.sender, span.is_sender_shared = row["trace_owner"], False
    return span
