"""The order of each task's transitions."""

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
    """``event_id``, ``task_id`` and ``position``. Only tasks with a tie pass through Python."""
    has_sequence = pl.col("sequence").is_not_null().all().over("task_id")
    moves = (
        events.with_columns(sequence=pl.when(has_sequence).then("sequence").otherwise(0))
        .sort("task_id", "sequence", "occurred_at", "event_id")
        .with_columns(moment=pl.struct("task_id", "sequence", "occurred_at").rle_id())
        .select(Move._fields)
    )
    has_tie = pl.col("moment").is_duplicated().any().over("task_id")
    tied = map(Move._make, moves.filter(has_tie).iter_rows())
    chained = [m for _, own in groupby(tied, attrgetter("task_id")) for m in _chained(list(own))]
    together = pl.concat(
        [moves.filter(~has_tie), pl.DataFrame(chained, moves.schema, orient="row")]
    )
    return together.select(
        "event_id", "task_id", position=pl.int_range(1, pl.len() + 1).over("task_id")
    )


def _chained(moves: list[Move]) -> list[Move]:
    """One task's moves, with each tie arranged so that a move starts where the last one ended."""
    result: list[Move] = []
    for _, group in groupby(moves, attrgetter("moment")):
        waiting = list(group)
        while waiting:
            move = _next_move(waiting, result[-1].target if result else None)
            waiting.remove(move)
            result.append(move)
    return result


def _next_move(waiting: Sequence[Move], status: str | None) -> Move:
    # A chain starts at a status that is left more often than it is entered, and a loop anywhere.
    origins = Counter(move.origin for move in waiting)
    starts = origins - Counter(move.target for move in waiting) or origins
    start = status if status in starts else next(iter(starts))
    candidates = [move for move in waiting if move.origin == start]
    # A move that leads back here goes before one that leaves for good.
    return next((m for m in candidates if _leads_to(m.origin, m.target, waiting)), candidates[0])


def _leads_to(goal: str, start: str, moves: Sequence[Move]) -> bool:
    reached = {start}
    while further := {move.target for move in moves if move.origin in reached} - reached:
        reached |= further
    return goal in reached
