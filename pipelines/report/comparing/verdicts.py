"""From the runs of two sides to three verdicts, with Holm's correction over them."""

import math
from collections.abc import Mapping
from statistics import NormalDist
from typing import Annotated, Literal, TypedDict

import polars as pl

from pipelines.report.comparing.estimates import Z_95, Estimate, of_median, of_ratio
from pipelines.report.figures import Named, describe

ComparedMetric = Literal["runSuccessRate", "p50Ms", "dollarsPerSuccess"]
Verdict = Literal["better", "worse", "unclear"]

LEVEL = 0.04  # The promise is 5%, and the tests are approximate.
FEWEST_RUNS = 30
METRICS: tuple[ComparedMetric, ...] = ("runSuccessRate", "p50Ms", "dollarsPerSuccess")

# For a difference to be found four times in five, by the strictest of Holm's steps.
_Z_TO_SETTLE = NormalDist().inv_cdf(1 - LEVEL / len(METRICS) / 2) + NormalDist().inv_cdf(0.8)

Estimates = Mapping[ComparedMetric, Estimate | None]


class Difference(TypedDict):
    a: float | None
    b: float | None
    difference: Annotated[float | None, describe("B less A.")]
    interval: Annotated[
        list[float] | None, describe("Its 95% interval. Null under 30 runs a side.")
    ]
    verdict: Annotated[Verdict, describe("Of B.")]


class Compared(Difference):
    """With each repository that both ran on given the same weight on both sides."""

    runsA: Annotated[int, describe("The rows that the figure rests on.")]
    runsB: int
    moreRuns: Annotated[int | None, describe("If unclear, about how many would settle its size.")]
    sharesNoRepository: Annotated[
        bool, describe("So the figures are plain, and the verdict unclear.")
    ]
    mixChangesVerdict: Annotated[bool, describe("`plain` has another verdict.")]
    plain: Annotated[Difference, describe("Of all runs, whatever their repositories.")]


class Side(Named):
    value: str
    agents: Annotated[list[str], describe("Whose runs they are.")]
    runs: int
    runsElsewhere: Annotated[int, describe("On repositories that the other side never ran on.")]


def estimates(runs: pl.DataFrame) -> Estimates:
    """``has_ended`` runs count for the rate; ``wall_ms`` and ``cost_usd`` count where not null."""
    success = pl.col("is_success").cast(pl.Float64)
    wall, cost = pl.col("wall_ms"), pl.col("cost_usd")
    return {
        "runSuccessRate": of_ratio(runs.filter("has_ended"), success, pl.lit(1.0)),
        "p50Ms": of_median(runs.filter(pl.col("is_success"), wall.is_not_null()), wall),
        "dollarsPerSuccess": of_ratio(runs.filter(cost.is_not_null()), cost, success),
    }


def verdicts(found: Estimates) -> dict[ComparedMetric, Verdict]:
    said: dict[ComparedMetric, Verdict] = dict.fromkeys(METRICS, "unclear")
    tested = {m: e for m, e in found.items() if e and min(e.runs_a, e.runs_b) >= FEWEST_RUNS}
    for rank, metric in enumerate(sorted(tested, key=lambda metric: tested[metric].p_value)):
        if tested[metric].p_value > LEVEL / (len(METRICS) - rank):
            break
        is_better = (tested[metric].difference > 0) == (metric == "runSuccessRate")
        said[metric] = "better" if is_better else "worse"
    return said


def compare_metrics(
    runs: pl.DataFrame, *, ignores_repositories: bool
) -> dict[ComparedMetric, Compared]:
    plain = estimates(runs.with_columns(repository=0))
    fair = plain if ignores_repositories else estimates(runs)
    plain_verdicts, fair_verdicts = verdicts(plain), verdicts(fair)

    def compared(metric: ComparedMetric) -> Compared:
        estimate, verdict = fair[metric], fair_verdicts[metric]
        shown = estimate or plain[metric]
        return {
            **_difference(shown, verdict),
            "runsA": shown.runs_a if shown else 0,
            "runsB": shown.runs_b if shown else 0,
            "moreRuns": _more_runs(estimate) if estimate and verdict == "unclear" else None,
            "sharesNoRepository": bool(shown and not estimate),
            "mixChangesVerdict": bool(estimate) and verdict != plain_verdicts[metric],
            "plain": _difference(plain[metric], plain_verdicts[metric]),
        }

    return {metric: compared(metric) for metric in METRICS}


def _difference(estimate: Estimate | None, verdict: Verdict) -> Difference:
    if estimate is None:
        return {"a": None, "b": None, "difference": None, "interval": None, "verdict": verdict}
    middle, reach = estimate.difference, Z_95 * estimate.error
    # From a handful of runs, an interval would be a guess that looks like a measure.
    is_sound = min(estimate.runs_a, estimate.runs_b) >= FEWEST_RUNS and estimate.error > 1e-12
    return {
        "a": _tidy(estimate.a),
        "b": _tidy(estimate.b),
        "difference": _tidy(middle),
        "interval": [_tidy(middle - reach), _tidy(middle + reach)] if is_sound else None,
        "verdict": verdict,
    }


def _more_runs(estimate: Estimate) -> int | None:
    """Of both sides together, in the same proportion. None for no difference at all."""
    if not _tidy(estimate.difference):
        return None
    z = estimate.z or abs(estimate.difference) / max(estimate.error, 1e-12)
    growth = max((_Z_TO_SETTLE / z) ** 2, FEWEST_RUNS / min(estimate.runs_a, estimate.runs_b))
    more = max((growth - 1) * (estimate.runs_a + estimate.runs_b), 1)
    step = int(10 ** max(math.floor(math.log10(more)) - 1, 0))
    return math.ceil(more / step) * step


def _tidy(value: float) -> float:
    """Without the last digits, which depend on the order in which doubles are added."""
    return round(value, 9) + 0.0 if abs(value) < 1000 else round(value, 4)


TITLES: dict[ComparedMetric, str] = {
    "runSuccessRate": "Run success rate",
    "p50Ms": "Median duration",
    "dollarsPerSuccess": "Cost of a success",
}
_DOES = {
    ("runSuccessRate", "better"): "succeeds more often",
    ("runSuccessRate", "worse"): "succeeds less often",
    ("p50Ms", "better"): "is quicker",
    ("p50Ms", "worse"): "is slower",
    ("dollarsPerSuccess", "better"): "costs less for each success",
    ("dollarsPerSuccess", "worse"): "costs more for each success",
}


def name_of(side: Side) -> str:
    return side.get("name", side["value"])


def summary(by: str, a: Side, b: Side, metrics: Mapping[ComparedMetric, Compared]) -> str:
    def does(verdict: str) -> str:
        return " and ".join(_DOES[m, verdict] for m in METRICS if metrics[m]["verdict"] == verdict)

    if not (clear := ", but ".join(filter(None, [does("better"), does("worse")]))):
        return f"These runs show no clear difference between {by} {name_of(a)} and {name_of(b)}."
    unclear = " and ".join(TITLES[m].lower() for m in METRICS if metrics[m]["verdict"] == "unclear")
    rest = f" On {unclear}, it is unclear." if unclear else ""
    return f"Against {name_of(a)}, {by} {name_of(b)} {clear}.{rest}"
