"""The difference between two sides, and its standard error, by the methods of survey statistics.

Each repository has the same weight on both sides (Mantel-Haenszel). A ratio is made linear by
Taylor's method and a median by Woodruff's. The variance is summed over clusters of runs, and is
never less than if both sides varied alike, which a small side without a failure would hide.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist

import polars as pl

Z_95 = NormalDist().inv_cdf(0.975)

_IS_B, _WEIGHT, _BALANCED_WEIGHT = pl.col("is_b"), pl.col("weight"), pl.col("contrast").abs()


@dataclass(frozen=True)
class Estimate:
    a: float
    b: float
    error: float
    z: float  # The difference in standard errors. Never negative.
    runs_a: int
    runs_b: int

    @property
    def difference(self) -> float:
        return self.b - self.a

    @property
    def p_value(self) -> float:
        return math.erfc(self.z / math.sqrt(2))


def estimate_ratio(runs: pl.DataFrame, top: pl.Expr, bottom: pl.Expr) -> Estimate | None:
    """Estimate sum(top) / sum(bottom) on both sides, or return None where it is undefined.

    ``runs`` has the columns ``is_b``, ``repository``, ``cluster`` and ``weight``.
    """
    runs = _in_shared_repositories(runs.with_columns(top=top, bottom=bottom))

    def mean(column: str) -> pl.Expr:
        return ((_BALANCED_WEIGHT * pl.col(column)).sum() / _BALANCED_WEIGHT.sum()).over(_IS_B)

    runs = runs.with_columns(level=mean("top") / mean("bottom"), scale=mean("bottom"))
    if runs.is_empty() or not runs["level"].is_finite().all():
        return None
    level = pl.col("level")
    error = _standard_error(
        runs, level + (pl.col("top") - level * pl.col("bottom")) / pl.col("scale")
    )
    a, b = (side["level"][0] for side in _split_sides(runs))
    return Estimate(a, b, error, _z_score(b - a, error), *map(len, _split_sides(runs)))


def estimate_median(runs: pl.DataFrame, value: pl.Expr) -> Estimate | None:
    """Estimate the median of ``value`` on both sides, or return None without shared runs."""
    runs = _in_shared_repositories(runs.with_columns(value=value)).sort(
        "value", maintain_order=True
    )
    if runs.is_empty():
        return None
    (a, slope_a), (b, slope_b) = map(_median_and_slope, _split_sides(runs))
    median, slope = (pl.when(_IS_B).then(y).otherwise(x) for x, y in ((a, b), (slope_a, slope_b)))
    error = _standard_error(
        runs, median + slope * (0.5 - (pl.col("value") <= median).cast(pl.Float64))
    )
    # Mood's test must agree: where durations take a few values only, a median leaps by chance.
    middle = _quantile(runs, 0.5)
    above = (pl.col("value") - middle).sign().cast(pl.Float64)
    shift = runs.select((pl.col("contrast") * above).sum() / _BALANCED_WEIGHT.sum() * 2).item()
    z = (
        min(_z_score(b - a, error), _z_score(shift, _standard_error(runs, above)))
        if shift * (b - a) > 0
        else 0.0
    )
    return Estimate(a, b, error, z, *map(len, _split_sides(runs)))


def _in_shared_repositories(runs: pl.DataFrame) -> pl.DataFrame:
    """Keep the repositories that both sides ran on, and add each run's signed weight."""
    share_of_b = ((_WEIGHT * _IS_B).sum() / _WEIGHT.sum()).over("repository")
    return (
        runs.with_columns(share_of_b=share_of_b)
        .filter(pl.col("share_of_b").is_between(0, 1, closed="none"))
        .with_columns(contrast=_WEIGHT * (_IS_B.cast(pl.Float64) - pl.col("share_of_b")))
    )


def _split_sides(runs: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    return runs.filter(~_IS_B), runs.filter(_IS_B)


def _standard_error(runs: pl.DataFrame, value: pl.Expr) -> float:
    """Return the standard error of the difference in the sides' weighted means of ``value``."""
    y, share = pl.col("y"), pl.col("share_of_b")
    residual = y - ((_WEIGHT * y).sum() / _WEIGHT.sum()).over("repository")
    clusters = pl.len().over("repository")
    correction = clusters / (clusters - 1).clip(1)
    clustered, pooled, size = (
        runs.lazy()
        .with_columns(y=value)
        .with_columns(score=pl.col("contrast") * residual, residual=_WEIGHT * residual)
        .group_by("repository", "cluster", maintain_order=True)
        .agg(
            pl.col("score").sum(),
            of_a=(pl.col("residual") * ~_IS_B).sum(),
            of_b=(pl.col("residual") * _IS_B).sum(),
            balance=(share * (1 - share)).first(),
            size=_BALANCED_WEIGHT.sum() / 2,
        )
        .select(
            clustered=(correction * pl.col("score") ** 2).sum(),
            pooled=(
                correction * pl.col("balance") * (pl.col("of_a") ** 2 + pl.col("of_b") ** 2)
            ).sum(),
            size=pl.col("size").sum(),
        )
        .collect()
        .row(0)
    )
    return float(math.sqrt(max(clustered, pooled)) / size)


def _median_and_slope(side: pl.DataFrame) -> tuple[float, float]:
    """Return a side's median, and how fast the quantile changes with its level there."""
    size = side.select(_BALANCED_WEIGHT.sum() ** 2 / (_BALANCED_WEIGHT**2).sum()).item()
    reach = min(Z_95 * 0.5 / math.sqrt(size), 0.49)
    low, median, high = (_quantile(side, 0.5 + step) for step in (-reach, 0, reach))
    return median, (high - low) / (2 * reach)


def _quantile(ordered: pl.DataFrame, level: float) -> float:
    has_reached = _BALANCED_WEIGHT.cum_sum() >= _BALANCED_WEIGHT.sum() * (level - 1e-10)
    return float(ordered.select(pl.col("value").filter(has_reached).first()).item())


def _z_score(difference: float, error: float) -> float:
    # Without any spread, any difference is floating-point rounding.
    return abs(difference) / error if error > 1e-12 else 0.0
