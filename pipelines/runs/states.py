"""Build ``run_states``: pick the close that counts for each run id, and sweep overdue runs."""

import re
from datetime import datetime

import polars as pl

from pipelines.producers.switchboard.outcome import OTHERWISE, first_match
from pipelines.runs import switchboard
from pipelines.warehouse.connection import Connection, scalar
from pipelines.warehouse.frames import append, read_frame
from pipelines.warehouse.tables import Lineage

# Every producer's closes are resolved in this form. A producer leaves out the columns it lacks.
CLOSE_SCHEMA = pl.Schema(
    {
        "run_id": pl.String(),
        "producer": pl.String(),
        "event_id": pl.Int64(),
        "place": pl.Int64(),  # The rank from `linked_closes`.
        "kind": pl.Enum(["terminal", "point", "restarting", "provisional"]),  # The best is first.
        "weight": pl.Int32(),
        "outcome": pl.String(),
        "is_final": pl.Boolean(),  # Only a final close can conflict with the one that counts.
        "deadline_at": pl.Datetime("us"),  # When waiting for a better close ends.
        "written_at": pl.Datetime("us"),
        "arrival": pl.Int64(),
        "is_live": pl.Boolean(),  # A live or quarantined run is not swept.
        "is_quarantined": pl.Boolean(),
    }
)
_LINKED_CLOSES = """
    select run_id, producer, event_id, place, kind, outcome, is_final, deadline_at,
        finished_at as written_at
    from linked_closes
"""
_SOURCES = {
    "run_id": "linked_closes.run_id raw_closes.run_id raw_run_points.run_id",
    "producer": "linked_closes.producer",
    "state": """
        linked_closes.place linked_closes.kind linked_closes.deadline_at raw_closes.is_provisional
        raw_closes.is_restarting raw_closes.restart_until_at raw_run_points.run_id
        raw_live_lists.run_ids raw_quarantine.run_id refresh_clock.clock_at
        unloaded_events.is_withdrawn raw_unloaded_files.file superseded_closes.event_id
    """,
    "event_id": "linked_closes.event_id raw_closes.event_id raw_run_points.event_id",
    "deadline_at": "linked_closes.deadline_at raw_closes.restart_until_at raw_closes.finished_at",
    "waiting_since_at": "linked_closes.finished_at raw_closes.written_at raw_closes.finished_at",
    "is_live": "raw_live_lists.run_ids",
    "is_quarantined": "raw_quarantine.run_id",
    "is_conflict": "linked_closes.outcome linked_closes.is_final raw_closes.status",
    "conflicting_event_id": "linked_closes.event_id raw_closes.event_id",
    "conflicting_outcome": "linked_closes.outcome raw_closes.status",
}
LINEAGE: Lineage = {name: re.findall(r"(\w+)\.(\w+)", text) for name, text in _SOURCES.items()}

_kind, _outcome, _deadline = pl.col("kind"), pl.col("outcome"), pl.col("deadline_at")
_BEST_FIRST = (
    *("place", "kind", "weight"),
    _outcome.is_null(),
    -_deadline.dt.epoch(),
    *("written_at", "arrival"),
)


def fill_states(connection: Connection, runs: str) -> None:
    """Add every producer's runs that meet the SQL condition ``runs`` to ``run_states``."""
    # The stored clock, which is older than this run's when the asset is materialised alone.
    clock = scalar(connection, "select clock_at from refresh_clock")
    sources = [read_frame(connection, _LINKED_CLOSES)]
    if switchboard.has_events(connection):
        sources.append(switchboard.read_closes(connection, runs, clock))
    closes = pl.concat(
        frame.cast({name: CLOSE_SCHEMA[name] for name in frame.columns}).match_to_schema(
            CLOSE_SCHEMA, missing_columns="insert"
        )
        for frame in sources
    )
    append(connection, "run_states", resolve_states(closes, clock))


def resolve_states(closes: pl.DataFrame, clock: datetime) -> pl.DataFrame:
    """Return one row of ``run_states`` for each run id in ``closes``."""
    is_due = _deadline < clock
    is_held = pl.col("is_live") | pl.col("is_quarantined")
    state = first_match(
        [
            ((_kind == "terminal") & is_due.fill_null(True), "closed"),
            (_kind == "point", "fromPoint"),
            (is_due & ~is_held, "swept"),
            (_kind == "restarting", "awaitingSuccessor"),
            (OTHERWISE, "provisional"),
        ]
    )
    is_open = pl.col("state") != "closed"
    has_row = pl.col("state").is_in(["closed", "fromPoint", "swept"])
    return (
        _best_of_each_id(closes)
        .with_columns(pl.col("is_live", "is_quarantined").fill_null(False))
        .with_columns(state=state)
        .select(
            *("run_id", "producer", "state", "conflicting_event_id", "conflicting_outcome"),
            pl.col("is_live", "is_quarantined") & is_open,
            event_id=pl.when(has_row).then("event_id"),
            deadline_at=pl.when(is_open).then(_deadline),
            waiting_since_at=pl.when(~has_row).then("written_at"),
            is_conflict=pl.col("conflicting_event_id").is_not_null(),
        )
    )


def _best_of_each_id(closes: pl.DataFrame) -> pl.DataFrame:
    """Return each id's best close, with the first final close whose outcome differs from it."""
    # Nearly every run has one close, and only the others need sorting. Hashes compare faster, and
    # two ids with one hash are merely sorted too.
    is_single = closes["run_id"].hash().is_unique()
    disagrees = pl.col("is_final") & (_outcome != _outcome.first())
    best = (
        closes.filter(~is_single)
        .sort(*_BEST_FIRST)
        .group_by("run_id")
        .agg(
            pl.exclude("deadline_at", "written_at").first(),
            # A point has no deadline, so its id shows that of its latest restart.
            deadline_at=pl.when(_kind.first() == "point")
            .then(_deadline.max())
            .otherwise(_deadline.first()),
            written_at=pl.col("written_at").filter(_kind == _kind.first()).min(),
            conflicting_event_id=pl.col("event_id").filter(disagrees).first(),
            conflicting_outcome=_outcome.filter(disagrees).first(),
        )
    )
    return pl.concat([closes.filter(is_single), best], how="diagonal")
