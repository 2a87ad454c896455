"""Put each task's status transitions in order, including those with the same timestamp."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

import polars as pl


class Move(NamedTuple):
    event_id: str
    task_id: str
    moment: int  # Equal for moves that tie exactly.
    origin: str
    target: str


def order_events(events: pl.DataFrame) -> pl.DataFrame:
    """Number each task's transitions in ``position``. Only tasks with a tie use Python."""
    has_sequence = pl.col("sequence").is_not_null().all().over("task_id")
    moves = (
        events.with_columns(sequence=pl.when(has_sequence).then("sequence").otherwise(0))
        .sort("task_id", "sequence", "occurred_at", "event_id")
        .with_columns(moment=pl.struct("task_id", "sequence", "occurred_at").rle_id())
        .select(Move._fields)
    )
    has_tie = pl.col("moment").is_duplicated().any().over("task_id")
    tied = map(Move._make, moves.filter(has_tie).iter_rows())
    chained = [
        m for _, group in groupby(tied, attrgetter("task_id")) for m in _order_ties(list(group))
    ]
    together = pl.concat(
        [moves.filter(~has_tie), pl.DataFrame(chained, moves.schema, orient="row")]
    )
    return together.select(
        "event_id", "task_id", position=pl.int_range(1, pl.len() + 1).over("task_id")
    )


def _order_ties(moves: list[Move]) -> list[Move]:
    """Order one task's tied moves so that each starts at the status where the last one ended."""
    result: list[Move] = []
    for _, group in groupby(moves, attrgetter("moment")):
        waiting = list(group)
        while waiting:
            move = _next_move(waiting, result[-1].target if result else None)
            waiting.remove(move)
            result.append(move)
    return result


def _next_move(waiting: Sequence[Move], status: str | None) -> Move:
    """Choose which of the tied moves comes next, for a task that is now in ``status``."""
    # A chain starts at a status with more exits than entries. A loop can start anywhere.
    origins = Counter(move.origin for move in waiting)
    starts = origins - Counter(move.target for move in waiting) or origins
    start = status if status in starts else next(iter(starts))
    candidates = [move for move in waiting if move.origin == start]
    # Prefer a move that leads back to this status, so that the other moves from it can follow.
    return next((m for m in candidates if _leads_to(m.origin, m.target, waiting)), candidates[0])


def _leads_to(goal: str, start: str, moves: Sequence[Move]) -> bool:
    """Whether these moves can take a task from the status ``start`` to ``goal``."""
    reached = {start}
    while further := {move.target for move in moves if move.origin in reached} - reached:
        reached |= further
    return goal in reached
