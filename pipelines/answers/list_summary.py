"""The tiles above a list of runs, which recompute every figure that links to the list."""

from collections.abc import Iterator

from pipelines.answers.cells import out_of
from pipelines.answers.widgets import Tile
from pipelines.core.text import pluralize
from pipelines.core.wording import (
    coverage_note,
    dollars,
    duration,
    number,
    percent,
    spend_caveat,
    unpriced_note,
)
from pipelines.report import cost
from pipelines.report.figures import (
    LOST_AT_SETUP,
    SUCCESS_RATE,
    WITHOUT_COST,
    Rows,
    Share,
    total,
    warm_start_share,
)
from pipelines.report.run_list import RunList
from pipelines.report.system import TILE_TITLES, TileKey, tiles

_STAGES = {"success": "", "queued": "Queued, ", "worked": "Working, "}
_Figures = Iterator[tuple[str, str, str]]  # Each title, value and detail.


def summary_tiles(runs: RunList, kinds: Rows, no_run: Rows) -> list[Tile]:
    shares = _shares(runs, kinds)
    figures = [(TILE_TITLES[key], percent(share["ratio"]), out_of(share)) for key, share in shares]
    if not runs.of_reviews:
        figures += [*_time_figures(runs, kinds), *_spend_figures(runs, kinds, no_run)]
    return [Tile(title, title, value, detail) for title, value, detail in figures]


def _shares(runs: RunList, kinds: Rows) -> Iterator[tuple[TileKey, Share]]:
    """Yield the list's shares. For a list of a numerator's runs, use the full denominator."""
    filters = runs.narrowed
    if filters == {"verdict": "any"}:
        yield "reviewsWithVerdict", tiles(runs.aggregates, runs.judgements)["reviewsWithVerdict"]
    if runs.of_reviews:
        return
    if "outcome" not in filters and filters.get("ending") != "bad":
        if (share := SUCCESS_RATE.of(kinds))["total"]:
            yield "runSuccessRate", share
    elif filters.get("outcome") == "success" and "overMs" not in filters:
        yield "runSuccessRate", SUCCESS_RATE.of(runs.widened("outcome").kinds())
    if "start" in filters:
        yield "warmStartShare", warm_start_share(runs.judgements).of(runs.widened("start").kinds())
    if filters.get("workspace") == "none":
        yield "lostAtSetup", LOST_AT_SETUP.of(runs.widened("workspace").kinds())


def _time_figures(runs: RunList, kinds: Rows) -> _Figures:
    successes = SUCCESS_RATE.of(kinds)["good"]
    durations = runs.durations() if successes or "queue" in runs.narrowed else []
    stages = {row["stage"]: row for row in durations}
    for stage, prefix in _STAGES.items():
        if row := stages.get(stage):
            note = (
                ""
                if prefix
                else coverage_note(row["runs"], successes, "successes") or "of a success"
            )
            for title, key in (("median duration", "p50_ms"), ("95th percentile", "p95_ms")):
                yield f"{prefix}{title}".capitalize(), duration(row[key]), note
    timed = total(kinds) - total(kinds, "runs_without_duration")
    if timed:
        wall_ms = total(kinds, "wall_ms")
        yield "Total time", duration(wall_ms), coverage_note(timed, total(kinds), "runs")


def _spend_figures(runs: RunList, kinds: Rows, no_run: Rows) -> _Figures:
    spend, unpriced = cost.spend(kinds + no_run), WITHOUT_COST.of(kinds)["good"]
    caveat = spend_caveat(spend["unpricedTokens"], unpriced, spend.get("withoutRun"))
    usage = runs.usage() if kinds else []
    if tokens := total(usage, "tokens") + cost.token_total(no_run):
        note = f"{cost.token_total(no_run):,} with no run" if no_run else ""
        yield "Tokens", number(tokens), note
        cache_use = usage if runs.is_of_models else kinds
        if (rate := cost.cache_hit_rate(cache_use + no_run)) is not None:
            yield "Cache hit rate", percent(rate), "of input tokens"
    if kinds or no_run:
        yield "Cost", dollars(spend["dollars"]), caveat
    if runs.is_of_models or unpriced == total(kinds):
        return
    yield "Cost of a run", dollars(cost.dollars_per_run(kinds)), unpriced_note(unpriced, "run")
    if (mean := cost.dollars_per_success(kinds)) is not None:
        priced = total([row for row in kinds if row["priced"] == "whole"])
        yield "For a success", dollars(mean), coverage_note(priced, total(kinds), "runs")
    if list(runs.narrowed) == ["agents"]:
        priced = total(cost.review_totals(runs.aggregates), "priced_reviews")
        mean = cost.cost(runs.aggregates)["dollarsPerReview"]
        yield "Cost of a review", dollars(mean), f"over {pluralize(priced, 'review')}"
