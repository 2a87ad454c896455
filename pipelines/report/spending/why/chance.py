"""Measure a factor's change, and how far chance alone would move that measure.

Sessions are taken as the independent units, because the runs of one session are alike.
"""

from collections.abc import Sequence
from functools import cached_property
from math import inf, log, sqrt
from statistics import median

from pipelines.report.figures import Rows
from pipelines.report.spending.why.shapes import Factor
from pipelines.report.spending.why.shapley import Sums, models_of, periods, split_change

MAX_UNPRICED_SHIFT = 0.05
MAX_OUTLIERS, MIN_OTHER_SESSIONS, OUTLIER_MULTIPLE = 3, 5, 4
_MIN_DEVIATION = 0.015  # Even where every session is the same, a change of a few percent is none.
_COUNTS = {"runs": "runs", "other": "other_usd"}
_RATIOS = {
    "tokensPerRun": ("runs", "tokens"),
    "cacheUse": ("tokens", "units"),
    "modelMix": ("units", "token_usd"),
    "prices": ("units", "token_usd"),
}


class Piece:
    """Some of the spend, in both periods."""

    def __init__(self, rows: Rows) -> None:
        self.rows = rows
        self.both = self.before, self.after = periods(rows)
        self.size = (self.before["dollars"] + self.after["dollars"]) / 2

    @cached_property
    def split(self) -> dict[Factor, float]:
        return split_change(*self.both, is_group=True)

    @cached_property
    def model_gain(self) -> tuple[str, float, float]:
        """The model whose share of the tokens grew most, and its share in each period."""
        models = [(models_of(period), period["tokens"] or 1) for period in self.both]
        then, now = ({name: m["tokens"] / whole for name, m in of.items()} for of, whole in models)
        name = max(sorted(now), key=lambda name: now[name] - then.get(name, 0), default="")
        return name, then.get(name, 0), now.get(name, 0)

    @property
    def has_unpriced_shift(self) -> bool:
        """Whether work moved to or from tokens without a price, which looks like less or more."""
        sizes = [(p["unpriced_tokens"], p["unpriced_tokens"] + p["tokens"]) for p in self.both]
        shares = [unpriced / tokens for unpriced, tokens in sizes if tokens]
        return max(shares, default=0) - min(shares, default=0) > MAX_UNPRICED_SHIFT

    @property
    def _has_rates(self) -> bool:
        return all(period["runs"] > 0 and period["token_usd"] > 0 for period in self.both)

    def effect(self, factor: Factor) -> float:
        """Return the factor's relative change: about 0.1 for a tenth more."""
        if column := _COUNTS.get(factor):
            return relative_change(self.before[column], self.after[column])
        then, now = (period["token_usd"] for period in self.both)
        if not self._has_rates:
            return 0
        x, y = _RATIOS[factor]
        effect = log(self.after.ratio(y, x) / self.before.ratio(y, x))
        if y != "token_usd":
            return effect
        # Two factors share this ratio. Over the logarithmic mean, each one's dollars give its part.
        own = self.split[factor] / ((now - then) / growth if (growth := log(now / then)) else now)
        return median([0, effect, own])

    def deviation(self, factor: Factor, whole: "Piece") -> float:
        """Return the standard deviation that ``effect`` has when nothing has really changed."""
        if column := _COUNTS.get(factor):
            squares = sum(period[f"{column}_by_{column}"] for period in self.both)
            mean = sum(period[column] for period in self.both) / 2
            return max(sqrt(squares) / mean, _MIN_DEVIATION) if mean > 0 else inf
        if not self._has_rates:
            return inf
        x, y = _RATIOS[factor]
        # A few sessions can agree by luck, so they are taken to vary at least as all sessions do.
        usual = min(_spread(p, x, y) * _sessions(p, x) / _freedom(p, x) for p in whole.both)
        spread = max(usual, *(_spread(period, x, y) for period in self.both))
        variance = sum(spread / _freedom(period, x) for period in self.both)
        _, then, now = self.model_gain
        if factor == "modelMix" and now > then:
            # A share varies most when each session uses one model, which also bounds the effect.
            mean, scale = (then + now) / 2, self.effect(factor) / (now - then)
            of_share = mean * (1 - mean) * sum(1 / _sessions(p, x) for p in self.both)
            variance = min(variance, of_share * scale**2)
        return max(sqrt(max(variance, 0)), _MIN_DEVIATION)


def relative_change(before: float, after: float) -> float:
    """Return the change over the mean, which is also defined when one side is 0."""
    return 2 * (after - before) / (before + after) if before + after > 0 else 0


def count_outliers(costs: Sequence[float]) -> int:
    """Count how many of the highest costs, given in descending order, dwarf all the others."""
    counts = range(1, min(MAX_OUTLIERS, len(costs) - MIN_OTHER_SESSIONS) + 1)
    return max((n for n in counts if costs[n - 1] >= OUTLIER_MULTIPLE * costs[n] > 0), default=0)


def _sessions(period: Sums, size: str) -> float:
    """Return how many sessions of equal size would be as informative."""
    return period[size] ** 2 / period[f"{size}_by_{size}"]


def _freedom(period: Sums, size: str) -> float:
    """Return the degrees of freedom. A session that dominates a ratio seems to agree with it."""
    return max(_sessions(period, size) - 1.5, 0.1)


def _spread(period: Sums, x: str, y: str) -> float:
    """Return the relative variance of one session's ``y`` for each ``x``."""
    ratio = period.ratio(y, x)
    expected = ratio**2 * period[f"{x}_by_{x}"]
    residual = period[f"{y}_by_{y}"] - 2 * ratio * period[f"{x}_by_{y}"] + expected
    return residual / expected if expected else 0
