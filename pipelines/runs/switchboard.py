"""Switchboard's raw tables, read through its adapter into closes, run rows and review rows."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

import polars as pl

from pipelines.core.vocabulary import SWITCHBOARD
from pipelines.producers.switchboard import resolution, rows
from pipelines.producers.switchboard.outcome import OTHERWISE
from pipelines.runs.facts import USAGE_SUMS
from pipelines.runs.loaded import still_loaded, without_unloaded
from pipelines.warehouse.connection import Connection
from pipelines.warehouse.frames import append, append_all, batches, read_frame
from pipelines.warehouse.tables import Lineage

# The ids of the newest live lists that are dated within a day of the clock, on either side.
_LIVE_IDS = f"""
    select unnest(run_ids) from (
        select run_ids from {still_loaded("raw_live_lists")}
        where observed_at between $1::timestamp - interval 1 day and $1::timestamp + interval 1 day
        qualify observed_at = max(observed_at) over ()
    )
"""
_QUARANTINED_IDS = f"""
    select distinct run_id from raw_quarantine {without_unloaded("raw_quarantine")}
    where resolved_at is null
"""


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


def closes(connection: Connection, runs: str, clock: datetime) -> pl.DataFrame:
    """The closes and run points of these runs, for ``run_states`` to choose from."""

    def read(table: str, columns: rows.Columns) -> pl.LazyFrame:
        needed = _columns_read_by(*columns.values())
        query = (
            f"select {needed}, false as is_swept from {still_loaded(table, runs)}"
            " anti join superseded_closes using (event_id)"
        )
        return read_frame(connection, query).lazy().select(**columns)

    def is_among(query: str, *parameters: object) -> pl.Expr:
        ids = read_frame(connection, query, *parameters).to_series()
        return pl.col("run_id").is_in(ids.implode())

    both = read("raw_closes", resolution.FROM_CLOSE), read("raw_run_points", resolution.FROM_POINT)
    return (
        pl.concat(both, how="diagonal")
        .with_columns(
            producer=pl.lit(SWITCHBOARD),
            is_live=is_among(_LIVE_IDS, clock),
            is_quarantined=is_among(_QUARANTINED_IDS),
        )
        .collect()
    )


def fill_runs(connection: Connection, runs: str) -> None:
    for source in _run_sources():
        append_all(connection, "runs", _rows_of(connection, source, runs))


def fill_reviews(connection: Connection, runs: str, review_agents: Collection[str]) -> None:
    has_review = (pl.col("state") == "closed") & rows.has_review(review_agents)
    append_all(connection, "reviews", _rows_of(connection, _CLOSED_REVIEWS, runs, has_review))
    points = f"""
        select * from {still_loaded(_POINT_REVIEWS.table, runs)} {_POINT_REVIEWS.joined(runs)}
        anti join (select run_id from run_states where state = 'closed') using (run_id)
        qualify row_number() over (partition by run_id order by weight, arrival) = 1
    """
    append(connection, "reviews", read_frame(connection, points).select(**_POINT_REVIEWS.columns))


def _columns_read_by(*expressions: pl.Expr) -> str:
    """As a select list, without the columns that come from the run's state."""
    names = {name for expression in expressions for name in expression.meta.root_names()}
    return ", ".join(sorted(names - {"", "state", "is_swept"}))


def _rows_of(
    connection: Connection, source: _RowSource, runs: str, keep: pl.Expr = OTHERWISE
) -> Iterator[pl.DataFrame]:
    """The rows of the events that count, from only the columns that they are made of."""
    columns = _columns_read_by(keep, *source.columns.values())
    query = f"""
        select {columns}, state, state = 'swept' as is_swept
        from {source.table}
        inner join (select event_id, state from run_states where {runs}) using (event_id)
        {source.joined(runs)}
    """
    for events in batches(connection, query):
        yield events.lazy().filter(keep).select(**source.columns).collect()
