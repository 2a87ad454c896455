"""Switchboard's share of ``run_states``, ``runs`` and ``reviews``, which Polars works out."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from pipelines.producers.switchboard import rows
from pipelines.producers.switchboard.outcome import OTHERWISE
from pipelines.producers.switchboard.resolution import (
    LIVE_LIST_REACH,
    Evidence,
    first_of_each_id,
    resolve,
)
from pipelines.runs.facts import USAGE_SUMS
from pipelines.runs.loaded import less_the_unloaded, still_loaded
from pipelines.warehouse.connection import Connection, scalar
from pipelines.warehouse.frames import append, append_all, batches, read_frame
from pipelines.warehouse.tables import Lineage

_DECIDING_COLUMNS = """
    run_id, event_id, arrival, written_at, finished_at, is_provisional, is_restarting,
    restart_until_at, status, failure_kind, answer_ending, is_reply_ok,
    setup_requested, setup_reason, setup_seeding, setup_backend
"""
STATE_LINEAGE: Lineage = {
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
class _RowSource:
    """A raw table, and the expressions that make rows of it."""

    table: str
    columns: rows.Columns
    beside: str = ""  # A built table, of which `taken` are the columns that the expressions read.
    taken: Mapping[str, str] = field(default_factory=dict)
    is_summed: bool = False  # That table has several rows for a run.

    def joined(self, runs: str) -> str:
        picked = "".join(f", {sql} as {name}" for name, sql in self.taken.items())
        grouping = " group by run_id" if self.is_summed else ""
        query = f"select run_id{picked} from {self.beside} where {runs}{grouping}"
        return f"left join ({query}) using (run_id)" if self.taken else ""


_OF_THE_RUN = {"has_cost": "cost_usd is not null", "run_agent": "agent"}
_CLOSED_REVIEWS, _POINT_REVIEWS = _REVIEWS = (
    _RowSource("raw_closes", rows.review_from_close(), "runs", _OF_THE_RUN),
    _RowSource("raw_review_points", rows.review_from_point(), "runs", _OF_THE_RUN),
)


def _run_sources() -> tuple[_RowSource, ...]:
    return (
        _RowSource("raw_closes", rows.run_from_close(), "run_usage", USAGE_SUMS, is_summed=True),
        _RowSource("raw_run_points", rows.run_from_point()),
    )


def _lineage(sources: Sequence[_RowSource]) -> Lineage:
    """Read from the expressions themselves, so it cannot drift from them."""
    lineage: dict[str, list[tuple[str, str]]] = {}
    for source in sources:
        origins = {
            **dict.fromkeys(("state", "is_swept"), ("run_states", "state")),
            **{name: (source.beside, name) for name in source.taken},
            "has_cost": ("runs", "cost_usd"),
            "run_agent": ("runs", "agent"),
        }
        for name, expression in source.columns.items():
            lineage.setdefault(name, []).extend(
                origins.get(root, (source.table, root))
                for root in sorted(set(expression.meta.root_names()) - {""})
            )
    return lineage


RUN_LINEAGE = _lineage(_run_sources())
REVIEW_LINEAGE = {
    **_lineage(_REVIEWS),
    "source": [("run_states", "state"), ("unloaded_events", "is_withdrawn")],
}


def fill_states(connection: Connection, runs: str) -> None:
    # The stored clock, which is older than this run's when the asset is materialised alone.
    clock = scalar(connection, "select clock_at from refresh_clock")

    def read(query: str, *parameters: object) -> pl.LazyFrame:
        return read_frame(connection, query, *parameters).lazy()

    evidence = Evidence(
        closes=read(f"select {_DECIDING_COLUMNS} from {still_loaded('raw_closes', runs)}"),
        run_points=read(
            "select run_id, event_id, arrival, weight, outcome"
            f" from {still_loaded('raw_run_points', runs)}"
        ),
        live_lists=read(
            f"select observed_at, run_ids from {still_loaded('raw_live_lists')}"
            " where observed_at >= ?",
            clock - LIVE_LIST_REACH,
        ),
        quarantined_ids=read(
            f"select distinct run_id from raw_quarantine {less_the_unloaded('raw_quarantine')}"
            " where resolved_at is null and run_id is not null"
        ).collect()["run_id"],
    )
    append(connection, "run_states", resolve(evidence, clock))


def fill_runs(connection: Connection, runs: str) -> None:
    for source in _run_sources():
        append_all(connection, "runs", _rows_of(connection, source, runs))


def fill_reviews(connection: Connection, runs: str, review_agents: Collection[str]) -> None:
    has_review = (pl.col("state") == "closed") & rows.has_review(review_agents)
    append_all(connection, "reviews", _rows_of(connection, _CLOSED_REVIEWS, runs, has_review))
    candidates = connection.sql(
        f"select * from {still_loaded(_POINT_REVIEWS.table, runs)} {_POINT_REVIEWS.joined(runs)}"
        " anti join (select run_id from run_states where state = 'closed') using (run_id)"
    ).pl()
    chosen = first_of_each_id(candidates.lazy(), "weight")
    append(connection, "reviews", chosen.select(**_POINT_REVIEWS.columns).collect())


def _rows_of(
    connection: Connection, source: _RowSource, runs: str, keep: pl.Expr = OTHERWISE
) -> Iterator[pl.DataFrame]:
    """The rows of the events that count, from only the columns that they are made of."""
    read = {root for e in (keep, *source.columns.values()) for root in e.meta.root_names()}
    columns = ", ".join(sorted(read - {"", "state", "is_swept"}))
    query = f"""
        select {columns}, state, state = 'swept' as is_swept
        from {source.table}
        inner join (select event_id, state from run_states where {runs}) using (event_id)
        {source.joined(runs)}
    """
    for events in batches(connection, query):
        yield events.lazy().filter(keep).select(**source.columns).collect()
