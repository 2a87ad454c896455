"""Each run id's state, and the one event that counts for it."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import polars as pl

from pipelines.producers.switchboard.outcome import OTHERWISE, OUTCOME, first_match

RESTART_GRACE = timedelta(minutes=5)
LIVE_LIST_REACH = timedelta(days=1)

is_restarting = pl.col("is_restarting") & ~pl.col("is_provisional")
is_terminal = ~pl.col("is_restarting") & ~pl.col("is_provisional")
written_at = pl.coalesce("written_at", "finished_at")
deadline = pl.coalesce("restart_until_at", pl.col("finished_at") + RESTART_GRACE)


@dataclass(frozen=True)
class Evidence:
    """The raw rows that decide states. ``arrival`` is an event's place in the order of arrival."""

    closes: pl.LazyFrame
    run_points: pl.LazyFrame
    live_lists: pl.LazyFrame
    quarantined_ids: pl.Series


def resolve(evidence: Evidence, clock: datetime) -> pl.DataFrame:
    """One row for each run id that has a close or a run point."""
    closes = evidence.closes.with_columns(written_at=written_at, is_swept=False)
    closed = _closed(closes.filter(is_terminal)).collect()

    def not_closed(events: pl.LazyFrame) -> pl.LazyFrame:
        return events.join(closed.lazy(), on="run_id", how="anti")

    others = _not_closed(
        not_closed(closes.filter(~is_terminal)), not_closed(evidence.run_points), evidence, clock
    )
    return pl.concat([closed, others.collect()], how="diagonal").with_columns(
        pl.col("is_live", "is_quarantined").fill_null(False),
        is_conflict=pl.col("conflicting_event_id").is_not_null(),
    )


def first_of_each_id(events: pl.LazyFrame, *order: str | pl.Expr) -> pl.LazyFrame:
    return events.sort(*order, "arrival").filter(pl.col("run_id").is_first_distinct())


def _closed(terminal: pl.LazyFrame) -> pl.LazyFrame:
    """The first terminal close counts; a later one with another outcome is a conflict."""
    closes = terminal.select("run_id", "event_id", "written_at", "arrival", outcome=OUTCOME)
    closes = closes.with_columns(is_only=pl.col("run_id").is_unique()).cache()
    # Nearly every run has one terminal close, and only the others need sorting.
    only, several = closes.filter("is_only"), closes.filter(~pl.col("is_only"))
    first = first_of_each_id(several, "written_at").select("run_id", "event_id", "outcome")
    disagreeing = several.join(first, on="run_id", suffix="_counted").filter(
        pl.col("outcome") != pl.col("outcome_counted")
    )
    conflicts = first_of_each_id(disagreeing, "written_at").select(
        "run_id", conflicting_event_id="event_id", conflicting_outcome="outcome"
    )
    chosen = first.drop("outcome").join(conflicts, on="run_id", how="left")
    every = pl.concat([only.select("run_id", "event_id"), chosen], how="diagonal")
    return every.with_columns(state=pl.lit("closed"))


def _not_closed(
    closes: pl.LazyFrame, points: pl.LazyFrame, evidence: Evidence, clock: datetime
) -> pl.LazyFrame:
    point = first_of_each_id(points, "weight", pl.col("outcome").is_null()).select(
        "run_id", point_id="event_id"
    )
    restarts = closes.filter(is_restarting).with_columns(deadline_at=deadline)
    restart = first_of_each_id(restarts, -pl.col("deadline_at").dt.epoch(), "written_at").select(
        "run_id", "deadline_at", restart_id="event_id"
    )
    waiting = closes.group_by("run_id").agg(
        first_write_at=pl.col("written_at").min(),
        first_restart_at=pl.when(is_restarting).then("written_at").min(),
    )
    is_overdue = (pl.col("deadline_at") < clock) & ~pl.col("is_live") & ~pl.col("is_quarantined")
    state = first_match(
        [
            (pl.col("point_id").is_not_null(), "fromPoint"),
            (is_overdue, "swept"),
            (pl.col("restart_id").is_not_null(), "awaitingSuccessor"),
            (OTHERWISE, "provisional"),
        ]
    )
    has_row = pl.col("state").is_in(["fromPoint", "swept"])
    return (
        waiting.join(point, on="run_id", how="full", coalesce=True)
        .join(restart, on="run_id", how="left")
        .with_columns(
            is_live=pl.col("run_id").is_in(_live_ids(evidence.live_lists, clock).implode()),
            is_quarantined=pl.col("run_id").is_in(evidence.quarantined_ids.implode()),
        )
        .with_columns(state=state)
        .select(
            "run_id",
            "state",
            "deadline_at",
            "is_live",
            "is_quarantined",
            event_id=pl.when(has_row).then(pl.coalesce("point_id", "restart_id")),
            waiting_since_at=pl.when(~has_row).then(
                pl.coalesce("first_restart_at", "first_write_at")
            ),
        )
    )


def _live_ids(live_lists: pl.LazyFrame, clock: datetime) -> pl.Series:
    observed_at = pl.col("observed_at")
    return (
        live_lists.filter(observed_at.is_between(clock - LIVE_LIST_REACH, clock + LIVE_LIST_REACH))
        .filter(observed_at == observed_at.max())
        .select(pl.col("run_ids").explode(empty_as_null=False))
        .collect()
        .to_series()
    )
