"""Turn Switchboard's raw tables into closes, run rows and review rows, using its adapter.

Throughout, ``runs`` is a SQL condition that selects the runs to build.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

import polars as pl

from pipelines.core.vocabulary import SWITCHBOARD
from pipelines.producers.switchboard import resolution, rows
from pipelines.producers.switchboard.outcome import OTHERWISE
from pipelines.runs.facts import USAGE_SUMS
from pipelines.runs.loaded import still_loaded, without_unloaded
from pipelines.warehouse.connection import Connection, has_rows
from pipelines.warehouse.frames import append, append_all, batches, read_frame
from pipelines.warehouse.tables import Lineage

RUN_TABLES = ("raw_closes", "raw_run_points", "raw_review_points")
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
    """A raw table, and the Polars expressions that turn its events into rows."""

    table: str
    columns: rows.Columns
    joined_table: str = ""  # A built table that the expressions also read.
    joined_columns: Mapping[str, str] = field(default_factory=dict)
    is_summed: bool = False  # The joined table has many rows for a run.

    def join_clause(self, runs: str) -> str:
        """Return the SQL that joins ``joined_columns`` by run id; empty if there are none."""
        selected = "".join(f", {sql} as {name}" for name, sql in self.joined_columns.items())
        grouping = " group by run_id" if self.is_summed else ""
        query = f"select run_id{selected} from {self.joined_table} where {runs}{grouping}"
        return f"left join ({query}) using (run_id)" if self.joined_columns else ""


_RUN_COLUMNS = {"has_cost": "cost_usd is not null", "run_agent": "agent"}
_SAME_AS_RUN = {name: name for name in ("surface", "wall_ms", "error_type")}
_CLOSED_REVIEWS, _POINT_REVIEWS = _REVIEWS = (
    _RowSource("raw_closes", rows.review_from_close(), "runs", _RUN_COLUMNS | _SAME_AS_RUN),
    _RowSource("raw_review_points", rows.review_from_point(), "runs", _RUN_COLUMNS),
)


def _run_sources() -> tuple[_RowSource, ...]:
    return (
        _RowSource("raw_closes", rows.run_from_close(), "run_usage", USAGE_SUMS, is_summed=True),
        _RowSource("raw_run_points", rows.run_from_point()),
    )


def _lineage(sources: Sequence[_RowSource]) -> Lineage:
    """Return each column's inputs. They are read from its expression, so they cannot drift."""
    lineage: dict[str, list[tuple[str, str]]] = {}
    for source in sources:
        origins = {
            **dict.fromkeys(("state", "is_swept"), ("run_states", "state")),
            **{name: (source.joined_table, name) for name in source.joined_columns},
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


def read_closes(connection: Connection, runs: str, clock: datetime) -> pl.DataFrame:
    """Return the closes and metrics points of these runs, for ``run_states`` to choose from."""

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

    frames = (
        read("raw_closes", resolution.FROM_CLOSE),
        read("raw_run_points", resolution.FROM_POINT),
    )
    return (
        pl.concat(frames, how="diagonal")
        .with_columns(
            producer=pl.lit(SWITCHBOARD),
            is_live=is_among(_LIVE_IDS, clock),
            is_quarantined=is_among(_QUARANTINED_IDS),
        )
        .collect()
    )


def has_events(connection: Connection) -> bool:
    """Whether any close or point is loaded. Most folders have none, and skip this module's work."""
    return any(has_rows(connection, name) for name in RUN_TABLES)


def fill_runs(connection: Connection, runs: str) -> None:
    """Add Switchboard's runs to ``runs``, each from the close or point that counts."""
    for source in _run_sources():
        append_all(connection, "runs", _row_batches(connection, source, runs))


def fill_reviews(connection: Connection, runs: str, review_agents: Collection[str]) -> None:
    """Add Switchboard's reviews: from the close if the run is closed, else from a point."""
    has_review = (pl.col("state") == "closed") & rows.has_review(review_agents)
    append_all(connection, "reviews", _row_batches(connection, _CLOSED_REVIEWS, runs, has_review))
    points = f"""
        select * from {still_loaded(_POINT_REVIEWS.table, runs)} {_POINT_REVIEWS.join_clause(runs)}
        anti join (select run_id from run_states where state = 'closed') using (run_id)
        qualify row_number() over (partition by run_id order by weight, arrival) = 1
    """
    append(connection, "reviews", read_frame(connection, points).select(**_POINT_REVIEWS.columns))


def _columns_read_by(*expressions: pl.Expr) -> str:
    """Return a select list of the columns that the expressions read, except the run's state."""
    names = {name for expression in expressions for name in expression.meta.root_names()}
    return ", ".join(sorted(names - {"", "state", "is_swept"}))


def _row_batches(
    connection: Connection, source: _RowSource, runs: str, keep: pl.Expr = OTHERWISE
) -> Iterator[pl.DataFrame]:
    """Yield batches of rows made from the events that ``run_states`` chose."""
    columns = _columns_read_by(keep, *source.columns.values())
    query = f"""
        select {columns}, state, state = 'swept' as is_swept
        from {source.table}
        inner join (select event_id, state from run_states where {runs}) using (event_id)
        {source.join_clause(runs)}
    """
    for events in batches(connection, query):
        yield events.lazy().filter(keep).select(**source.columns).collect()
