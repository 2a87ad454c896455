"""The tables that Polars builds from raw events."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path

import polars as pl

from pipelines.runs import changes, rows, schemas
from pipelines.runs.outcome import OTHERWISE
from pipelines.runs.resolution import LIVE_LIST_REACH, Evidence, first_of_each_id, resolve
from pipelines.runs.vocabulary import VOCABULARIES
from pipelines.settings import Price
from pipelines.warehouse.connection import Connection, scalar
from pipelines.warehouse.frames import append, append_all, batches, read_frame
from pipelines.warehouse.incremental import CHANGED_RUNS, incremental
from pipelines.warehouse.python_tables import PythonTables
from pipelines.warehouse.tables import Lineage, Table

_TABLES = PythonTables(Path(__file__).with_name("tables.yml"), "runs", VOCABULARIES)

_DECIDING_COLUMNS = """
    run_id, event_id, arrival, written_at, finished_at, is_provisional, is_restarting,
    restart_until_at, status, failure_kind, answer_ending, is_reply_ok,
    setup_requested, setup_reason, setup_seeding, setup_backend
"""
_STATE_LINEAGE: Lineage = {
    "run_id": [("raw_closes", "run_id"), ("raw_run_points", "run_id")],
    "state": [
        *(("raw_closes", c) for c in ("is_provisional", "is_restarting", "restart_until_at")),
        ("raw_run_points", "run_id"),
        ("raw_live_lists", "run_ids"),
        ("raw_quarantine", "run_id"),
        ("refresh_clock", "clock_at"),
        ("unloaded_events", "is_withdrawn"),
        ("raw_unloaded_files", "file"),
    ],
    "event_id": [("raw_closes", "event_id"), ("raw_run_points", "event_id")],
    "deadline_at": [("raw_closes", "restart_until_at"), ("raw_closes", "finished_at")],
    "waiting_since_at": [("raw_closes", "written_at"), ("raw_closes", "finished_at")],
    "is_live": [("raw_live_lists", "run_ids")],
    "is_quarantined": [("raw_quarantine", "run_id")],
    "is_conflict": [("raw_closes", "status")],
    "conflicting_event_id": [("raw_closes", "event_id")],
    "conflicting_outcome": [("raw_closes", "status")],
}


@dataclass(frozen=True)
class RowSource:
    """A raw table, and the expressions that make rows of it."""

    table: str
    columns: rows.Columns


def run_tables(prices: Mapping[str, Price]) -> list[Table]:
    run_sources = (
        RowSource("raw_closes", rows.run_from_close(prices)),
        RowSource("raw_run_points", rows.run_from_point()),
    )
    review_sources = (
        RowSource("raw_closes", rows.review_from_close()),
        RowSource("raw_review_points", rows.review_from_point()),
    )
    changed = _TABLES.described(CHANGED_RUNS, changes.LINEAGE, kind="sql")
    runs = _TABLES.described(
        "runs", _lineage(run_sources), schemas.pandera_checks("runs", schemas.RUNS)
    )
    reviews = _TABLES.described(
        "reviews",
        {
            **_lineage(review_sources),
            "source": [("run_states", "state"), ("unloaded_events", "is_withdrawn")],
        },
        schemas.pandera_checks("reviews", schemas.REVIEWS),
    )
    return [
        _TABLES.clock("refresh_clock"),
        _TABLES.table("vocabulary", _fill_vocabulary, kind="python"),
        replace(changed, build=changes.build_changed_runs),
        incremental(_TABLES.described("run_states", _STATE_LINEAGE), _fill_states),
        incremental(runs, partial(_fill_runs, run_sources)),
        incremental(reviews, partial(_fill_reviews, *review_sources)),
    ]


def _lineage(sources: Sequence[RowSource]) -> Lineage:
    """Read from the expressions themselves, so it cannot drift from them."""
    lineage: dict[str, list[tuple[str, str]]] = {}
    for source in sources:
        for name, expression in source.columns.items():
            lineage.setdefault(name, []).extend(
                ("run_states", "state") if root in ("state", "is_swept") else (source.table, root)
                for root in sorted(set(expression.meta.root_names()) - {""})
            )
    return lineage


def _events(table: str, runs: str = "true") -> str:
    """A raw table as if the unloaded files had never come."""
    return f"""(
        select {table}.*, coalesce(surviving_event_id, event_id) as arrival
        from {table} left join unloaded_events using (event_id)
        where is_withdrawn is not true and {runs}
    )"""


def _fill_vocabulary(connection: Connection, _clock: datetime) -> None:
    entries = [
        (name, word, words[word] if isinstance(words, Mapping) else word)
        for name, words in VOCABULARIES.items()
        for word in words
    ]
    frame = pl.DataFrame(entries, schema=["vocabulary", "word", "label"], orient="row")
    append(connection, "vocabulary", frame)


def _fill_states(connection: Connection, runs: str) -> None:
    # The stored clock, which is older than this run's when the asset is materialised alone.
    clock = scalar(connection, "select clock_at from refresh_clock")

    def read(query: str, *parameters: object) -> pl.LazyFrame:
        return read_frame(connection, query, *parameters).lazy()

    evidence = Evidence(
        closes=read(f"select {_DECIDING_COLUMNS} from {_events('raw_closes', runs)}"),
        run_points=read(
            "select run_id, event_id, arrival, weight, outcome"
            f" from {_events('raw_run_points', runs)}"
        ),
        live_lists=read(
            f"select observed_at, run_ids from {_events('raw_live_lists')} where observed_at >= ?",
            clock - LIVE_LIST_REACH,
        ),
        quarantined_ids=read(
            "select distinct run_id from raw_quarantine anti join raw_unloaded_files using (file)"
            " where resolved_at is null and run_id is not null"
        ).collect()["run_id"],
    )
    append(connection, "run_states", resolve(evidence, clock))


def _rows_of(
    connection: Connection, source: RowSource, runs: str, keep: pl.Expr = OTHERWISE
) -> Iterator[pl.DataFrame]:
    """The rows of the events that count, from only the columns that they are made of."""
    read = {root for e in (keep, *source.columns.values()) for root in e.meta.root_names()}
    columns = ", ".join(f"events.{name}" for name in sorted(read - {"", "state", "is_swept"}))
    query = f"""
        select {columns}, state, state = 'swept' as is_swept
        from {source.table} as events
        inner join (select event_id, state from run_states where {runs}) using (event_id)
    """
    for events in batches(connection, query):
        yield events.lazy().filter(keep).select(**source.columns).collect()


def _fill_runs(sources: Sequence[RowSource], connection: Connection, runs: str) -> None:
    for source in sources:
        append_all(connection, "runs", _rows_of(connection, source, runs))


def _fill_reviews(closes: RowSource, points: RowSource, connection: Connection, runs: str) -> None:
    has_review = (pl.col("state") == "closed") & rows.HAS_REVIEW
    append_all(connection, "reviews", _rows_of(connection, closes, runs, has_review))
    candidates = connection.sql(
        f"select * from {_events(points.table, runs)}"
        " anti join (select run_id from run_states where state = 'closed') using (run_id)"
    ).pl()
    chosen = first_of_each_id(candidates.lazy(), "weight")
    append(connection, "reviews", chosen.select(**points.columns).collect())
