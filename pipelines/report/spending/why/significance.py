"""Measure a factor's change, and how far chance alone would move that measure.

Sessions are taken as the independent units, because the runs of one session are alike.
"""

from functools import cached_property
from math import inf, log, sqrt
from statistics import median

from pipelines.report.figures import Rows, group_rows
from pipelines.report.spending.why.shapes import Factor
from pipelines.report.spending.why.shapley import Sums, models_of, split_change

MAX_UNPRICED_SHIFT = 0.05
_MIN_DEVIATION = 0.015  # Even where every session is the same, a change of a few percent is none.
# A factor is measured by the total of one column, or by the second column for each of the first.
TOTALS: dict[Factor, str] = {"runs": "runs", "other": "other_usd"}
_RATIOS = {
    "tokensPerRun": ("runs", "tokens"),
    "cacheUse": ("tokens", "units"),
    "modelMix": ("units", "token_usd"),
    "prices": ("units", "token_usd"),
    "other": ("tokenless_runs", "other_usd"),
}


class Slice:
    """Some rows of ``spend_in_two_periods``, summed for each period."""

    def __init__(self, rows: Rows) -> None:
        self.rows, by_period = rows, group_rows(rows, "is_after")
        self.periods = self.before, self.after = Sums(by_period[False]), Sums(by_period[True])
        self.size = (self.before["dollars"] + self.after["dollars"]) / 2

    @cached_property
    def shares(self) -> dict[Factor, float]:
        """Each factor's share of the change, in dollars."""
        return split_change(*self.periods, is_group=True)

    @cached_property
    def model_gain(self) -> tuple[str, float, float]:
        """The model whose share of the tokens grew most, and its share in each period."""
        then, now = (
            {name: model["tokens"] / (p["tokens"] or 1) for name, model in models_of(p).items()}
            for p in self.periods
        )
        name = max(sorted(now), key=lambda name: now[name] - then.get(name, 0), default="")
        return name, then.get(name, 0), now.get(name, 0)

    @property
    def has_unpriced_shift(self) -> bool:
        """Whether work moved to or from tokens without a price, which looks like less or more."""
        sizes = [(p["unpriced_tokens"], p["unpriced_tokens"] + p["tokens"]) for p in self.periods]
        shares = [unpriced / tokens for unpriced, tokens in sizes if tokens]
        return max(shares, default=0) - min(shares, default=0) > MAX_UNPRICED_SHIFT

    def effect(self, factor: Factor) -> float:
        """Return the factor's relative change: about 0.1 for a tenth more."""
        if column := self._total_column(factor):
            return relative_change(self.before[column], self.after[column])
        if not self._has_ratio(factor):
            return 0
        x, y = _RATIOS[factor]
        effect = self._growth(y) - self._growth(x)
        if y != "token_usd":
            return effect
        # Two factors share this ratio. Over the logarithmic mean, each one's dollars give its part.
        growth = self._growth(y)
        mean = (self.after[y] - self.before[y]) / growth if growth else self.after[y]
        return median([0, effect, self.shares[factor] / mean])

    def deviation(self, factor: Factor, whole: "Slice") -> float:
        """Return the standard deviation that ``effect`` has when nothing has really changed."""
        if column := self._total_column(factor):
            squares = sum(period[f"{column}_by_{column}"] for period in self.periods)
            mean = sum(period[column] for period in self.periods) / 2
            return max(sqrt(squares) / mean, _MIN_DEVIATION) if mean > 0 else inf
        if not self._has_ratio(factor):
            return inf
        x, y = _RATIOS[factor]
        # A few sessions can agree by luck, so they are taken to vary at least as all sessions do.
        usual = min(_spread(p, x, y) * _sessions(p, x) / _freedom(p, x) for p in whole.periods)
        spread = max(usual, *(_spread(period, x, y) for period in self.periods))
        variance = sum(spread / _freedom(period, x) for period in self.periods)
        _, then, now = self.model_gain
        if factor == "modelMix" and now > then:
            # A share varies most when each session uses one model, which also bounds the effect.
            mean, scale = (then + now) / 2, self.effect(factor) / (now - then)
            of_share = mean * (1 - mean) * sum(1 / _sessions(p, x) for p in self.periods)
            variance = min(variance, of_share * scale**2)
        return max(sqrt(max(variance, 0)), _MIN_DEVIATION)

    def _total_column(self, factor: Factor) -> str | None:
        """Runs with only dollars are measured by the cost of each, if that changed the most."""
        if factor == "other" and self._has_ratio(factor):
            of_runs, of_dollars = map(self._growth, _RATIOS[factor])
            if abs(of_dollars - of_runs) > abs(of_runs):
                return None
        return TOTALS.get(factor)

    def _has_ratio(self, factor: Factor) -> bool:
        columns = _RATIOS[factor] if factor == "other" else ("runs", "token_usd")
        return all(period[column] > 0 for period in self.periods for column in columns)

    def _growth(self, column: str) -> float:
        return log(self.after[column] / self.before[column])


def relative_change(before: float, after: float) -> float:
    """Return the change over the mean, which is also defined when one side is 0."""
    return 2 * (after - before) / (before + after) if before + after > 0 else 0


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
