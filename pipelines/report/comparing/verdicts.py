"""Judge side B against side A on three metrics, with Holm's correction."""

import math
from collections.abc import Mapping
from statistics import NormalDist
from typing import Annotated, Literal, TypedDict

import polars as pl

from pipelines.report.comparing.estimates import Z_95, Estimate, estimate_median, estimate_ratio
from pipelines.report.figures import Named, describe

ComparedMetric = Literal["runSuccessRate", "p50Ms", "dollarsPerSuccess"]
Verdict = Literal["better", "worse", "unclear"]

LEVEL = 0.04  # Under the promised 5%, because the tests are approximate.
MIN_RUNS = 30
METRICS: tuple[ComparedMetric, ...] = ("runSuccessRate", "p50Ms", "dollarsPerSuccess")

# The z-score that gives 80% power at the strictest of Holm's steps.
_Z_TO_SETTLE = NormalDist().inv_cdf(1 - LEVEL / len(METRICS) / 2) + NormalDist().inv_cdf(0.8)

Estimates = Mapping[ComparedMetric, Estimate | None]


class Difference(TypedDict):
    a: float | None
    b: float | None
    difference: Annotated[float | None, describe("B minus A.")]
    interval: Annotated[
        list[float] | None, describe("Its 95% interval. Null under 30 runs a side.")
    ]
    verdict: Annotated[Verdict, describe("How B compares with A.")]


class Compared(Difference):
    """One metric, with each shared repository weighted equally on both sides."""

    runsA: Annotated[int, describe("The rows behind A's figure.")]
    runsB: int
    moreRuns: Annotated[int | None, describe("If unclear, about how many more runs are needed.")]
    sharesNoRepository: Annotated[
        bool, describe("If true, figures are unadjusted and the verdict is unclear.")
    ]
    mixChangesVerdict: Annotated[bool, describe("`plain` has another verdict.")]
    plain: Annotated[Difference, describe("The result without weighting by repository.")]


class Side(Named):
    value: str
    agents: Annotated[list[str], describe("The agents of these runs.")]
    runs: int
    runsElsewhere: Annotated[int, describe("Runs in repositories that the other side lacks.")]


def estimates(runs: pl.DataFrame) -> Estimates:
    """Estimate each metric. The rate uses ``has_ended`` runs; the others skip null values."""
    success = pl.col("is_success").cast(pl.Float64)
    wall, cost = pl.col("wall_ms"), pl.col("cost_usd")
    return {
        "runSuccessRate": estimate_ratio(runs.filter("has_ended"), success, pl.lit(1.0)),
        "p50Ms": estimate_median(runs.filter(pl.col("is_success"), wall.is_not_null()), wall),
        "dollarsPerSuccess": estimate_ratio(runs.filter(cost.is_not_null()), cost, success),
    }


def verdicts(by_metric: Estimates) -> dict[ComparedMetric, Verdict]:
    """Call each metric better, worse or unclear for B, by Holm's step-down test."""
    result: dict[ComparedMetric, Verdict] = dict.fromkeys(METRICS, "unclear")
    tested = {m: e for m, e in by_metric.items() if e and min(e.runs_a, e.runs_b) >= MIN_RUNS}
    for rank, metric in enumerate(sorted(tested, key=lambda metric: tested[metric].p_value)):
        if tested[metric].p_value > LEVEL / (len(METRICS) - rank):
            break
        is_better = (tested[metric].difference > 0) == (metric == "runSuccessRate")
        result[metric] = "better" if is_better else "worse"
    return result


def compare_metrics(
    runs: pl.DataFrame, *, ignores_repositories: bool
) -> dict[ComparedMetric, Compared]:
    """Compare each metric both with and without weighting by repository."""
    plain = estimates(runs.with_columns(repository=0))
    fair = plain if ignores_repositories else estimates(runs)
    plain_verdicts, fair_verdicts = verdicts(plain), verdicts(fair)

    def compared(metric: ComparedMetric) -> Compared:
        estimate, verdict = fair[metric], fair_verdicts[metric]
        shown = estimate or plain[metric]
        return {
            **_report_difference(shown, verdict),
            "runsA": shown.runs_a if shown else 0,
            "runsB": shown.runs_b if shown else 0,
            "moreRuns": _extra_runs_needed(estimate) if estimate and verdict == "unclear" else None,
            "sharesNoRepository": bool(shown and not estimate),
            "mixChangesVerdict": bool(estimate) and verdict != plain_verdicts[metric],
            "plain": _report_difference(plain[metric], plain_verdicts[metric]),
        }

    return {metric: compared(metric) for metric in METRICS}


def _report_difference(estimate: Estimate | None, verdict: Verdict) -> Difference:
    if estimate is None:
        return {"a": None, "b": None, "difference": None, "interval": None, "verdict": verdict}
    middle, reach = estimate.difference, Z_95 * estimate.error
    # From a handful of runs, an interval would be a guess that looks like a measure.
    is_sound = min(estimate.runs_a, estimate.runs_b) >= MIN_RUNS and estimate.error > 1e-12
    return {
        "a": _round_off(estimate.a),
        "b": _round_off(estimate.b),
        "difference": _round_off(middle),
        "interval": [_round_off(middle - reach), _round_off(middle + reach)] if is_sound else None,
        "verdict": verdict,
    }


def _extra_runs_needed(estimate: Estimate) -> int | None:
    """Estimate how many more runs, over both sides, would give a verdict. None for a tie."""
    if not _round_off(estimate.difference):
        return None
    z = estimate.z or abs(estimate.difference) / max(estimate.error, 1e-12)
    growth = max((_Z_TO_SETTLE / z) ** 2, MIN_RUNS / min(estimate.runs_a, estimate.runs_b))
    more = max((growth - 1) * (estimate.runs_a + estimate.runs_b), 1)
    step = int(10 ** max(math.floor(math.log10(more)) - 1, 0))
    return math.ceil(more / step) * step


def _round_off(value: float) -> float:
    """Round off the last digits, which depend on the order in which doubles are added."""
    return round(value, 9) + 0.0 if abs(value) < 1000 else round(value, 4)


TITLES: dict[ComparedMetric, str] = {
    "runSuccessRate": "Run success rate",
    "p50Ms": "Median duration",
    "dollarsPerSuccess": "Cost of a success",
}
_VERDICT_PHRASES = {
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
    """Put the verdicts on B into one or two sentences."""

    def phrases_for(verdict: str) -> str:
        return " and ".join(
            _VERDICT_PHRASES[m, verdict] for m in METRICS if metrics[m]["verdict"] == verdict
        )

    if not (clear := ", but ".join(filter(None, [phrases_for("better"), phrases_for("worse")]))):
        return f"These runs show no clear difference between {by} {name_of(a)} and {name_of(b)}."
    unclear = " and ".join(TITLES[m].lower() for m in METRICS if metrics[m]["verdict"] == "unclear")
    rest = f" On {unclear}, it is unclear." if unclear else ""
    return f"Against {name_of(a)}, {by} {name_of(b)} {clear}.{rest}"
