"""Round the parts of a total to cents, so that they still add up to it."""

from collections.abc import Mapping
from math import fsum
from typing import TypeVar

K = TypeVar("K")


def split_cents(total: float, parts: Mapping[K, float]) -> dict[K, float]:
    """Round dollars by the largest remainder, so that the parts add up to ``round(total, 2)``.

    Parts may be negative. Parts that miss the total by over a cent are a fault in the caller's
    sums, and raise ValueError.
    """
    if abs(fsum(parts.values()) - total) > 0.01:
        raise ValueError(f"Parts of {fsum(parts.values())} do not add up to {total}.")
    cents = {key: round(dollars * 100) for key, dollars in parts.items()}
    missing = round(round(total, 2) * 100) - sum(cents.values())
    step = 1 if missing > 0 else -1
    movable = [key for key in parts if parts[key]] or list(parts)  # A part of nothing stays so.
    movable.sort(key=lambda key: step * (cents[key] - parts[key] * 100))
    for turn in range(abs(missing) if movable else 0):
        cents[movable[turn % len(movable)]] += step
    return {key: amount / 100 for key, amount in cents.items()}
