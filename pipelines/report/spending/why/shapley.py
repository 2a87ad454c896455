"""Split a change in cost exactly among the five factors whose product the cost is.

cost = runs x tokens per run x the sum, over models and kinds of token, of
(the model's share of tokens x the kind's share of the model's tokens x their price)
"""

from collections import defaultdict
from functools import cache
from math import factorial, fsum
from operator import itemgetter
from typing import get_args

from pipelines.core.vocabulary import TOKEN_COLUMNS
from pipelines.report.figures import Rows, group_rows
from pipelines.report.spending.why.shapes import Factor

FACTORS: tuple[Factor, ...] = get_args(Factor)
_FIVE = FACTORS[:5]
RATES = FACTORS[1:5]  # These make up the cost of one run.
# The share of all orders in which a factor comes straight after a given set of this size.
_WEIGHTS = [factorial(size) * factorial(4 - size) / factorial(5) for size in range(5)]


class Sums(dict[str, float]):
    """The sums of the columns of some rows of ``spend_in_two_periods``, made when first read."""

    def __init__(self, rows: Rows) -> None:
        self.rows = rows

    def __missing__(self, column: str) -> float:
        return self.setdefault(column, fsum(map(itemgetter(column), self.rows)))

    def ratio(self, part: str, whole: str) -> float:
        return self[part] / self[whole] if self[whole] else 0.0


def models_of(period: Sums) -> defaultdict[str, Sums]:
    """Return the sums of each model. A model that is absent has sums of 0."""
    models = {name: Sums(rows) for name, rows in group_rows(period.rows, "model").items()}
    return defaultdict(lambda: Sums([]), models)


def split_change(before: Sums, after: Sums, *, is_group: bool = False) -> dict[Factor, float]:
    """Return each factor's Shapley share: its mean effect over all orders of changing the five.

    A model that a period lacks takes its mix of kinds from the other period. In a group, it takes
    the group's own mix, or a change of model would hide a change in cache use.
    """
    runs, filled = (before["runs"], after["runs"]), _fill_in((before, after))
    by_model = [models_of(period) for period in filled]
    terms = []
    for name in sorted({*by_model[0], *by_model[1]}):
        own = by_model[0][name], by_model[1][name]
        shares = [m["tokens"] / (p["tokens"] or 1) for m, p in zip(own, filled, strict=True)]
        stand_ins = filled if is_group else _fill_in(own)
        mixed = [m if m["tokens"] else other for m, other in zip(own, stand_ins, strict=True)]
        for kind in TOKEN_COLUMNS:
            mixes = [model.ratio(kind, "tokens") for model in mixed]
            priced = _fill_in(own if any(model[kind] for model in own) else filled, kind)
            prices = [sums.ratio(kind.replace("tokens", "usd"), kind) for sums in priced]
            terms.append((shares, mixes, prices))

    @cache
    def token_price(share: int, mix: int, price: int) -> float:
        return fsum(shares[share] * mixes[mix] * prices[price] for shares, mixes, prices in terms)

    # A state's bits say which factors have their later value.
    states = [[state >> bit & 1 for bit in range(5)] for state in range(32)]
    costs = [runs[r] * filled[t].ratio("tokens", "runs") * token_price(*p) for r, t, *p in states]
    shapley = {
        factor: fsum(
            _WEIGHTS[state.bit_count()] * (costs[state | 1 << bit] - costs[state])
            for state in range(32)
            if not states[state][bit]
        )
        for bit, factor in enumerate(_FIVE)
    }
    return shapley | {"other": after["dollars"] - before["dollars"] - (costs[-1] - costs[0])}


def _fill_in(both: tuple[Sums, Sums], column: str = "tokens") -> tuple[Sums, Sums]:
    """Let a period that has no such tokens take the other period's rates."""
    before, after = both
    return before if before[column] else after, after if after[column] else before
