"""Above a list of runs: every figure that can lead to it, worked out again from the list."""

from collections.abc import Iterator

from pipelines.answers.widgets import Cell, Tile
from pipelines.core.text import counted
from pipelines.core.wording import dollars, duration, number, percent
from pipelines.report import cost
from pipelines.report.aggregates import Rows
from pipelines.report.figures import total
from pipelines.report.ratios import LOST_AT_SETUP, SUCCESS_RATE, WITHOUT_COST, warm_start_share
from pipelines.report.run_list import RunList
from pipelines.report.shapes.common import Share
from pipelines.report.system import tiles
from pipelines.report.wording import TILE_TITLES, left_out, part_of, spend_caveat

_STAGES = {"success": "", "queued": "Queued, ", "worked": "Working, "}
_Figures = Iterator[tuple[str, Cell]]


def summary_tiles(runs: RunList, wall_ms: int | None, no_run: Rows) -> list[Tile]:
    if runs.of_reviews:
        figures = [*_share_with_a_verdict(runs)]
    else:
        kinds = runs.kinds()
        figures = [
            *_shares(runs, kinds),
            *_times(runs, kinds, wall_ms),
            *_spend(runs, kinds, no_run),
        ]
    return [Tile(title, title, cell.text, cell.note or "") for title, cell in figures]


def _share(share: Share) -> Cell:
    return Cell(percent(share["ratio"]), note=f"{share['good']:,} of {share['total']:,}")


def _share_with_a_verdict(runs: RunList) -> _Figures:
    if runs.narrowed == {"verdict": "any"}:
        share = tiles(runs.aggregates, runs.judgements)["reviewsWithVerdict"]
        yield TILE_TITLES["reviewsWithVerdict"], _share(share)


def _shares(runs: RunList, kinds: Rows) -> _Figures:
    """A list of a share's good runs has the share of all the runs that they were chosen from."""
    chosen = runs.narrowed
    if "outcome" not in chosen and chosen.get("ending") != "bad":
        if (share := SUCCESS_RATE.of(kinds))["total"]:
            yield TILE_TITLES["runSuccessRate"], _share(share)
    elif chosen.get("outcome") == "success" and "overMs" not in chosen:
        yield (
            TILE_TITLES["runSuccessRate"],
            _share(SUCCESS_RATE.of(runs.widened("outcome").kinds())),
        )
    if "start" in chosen:
        share = warm_start_share(runs.judgements).of(runs.widened("start").kinds())
        yield TILE_TITLES["warmStartShare"], _share(share)
    if chosen.get("workspace") == "none":
        yield (
            TILE_TITLES["lostAtSetup"],
            _share(LOST_AT_SETUP.of(runs.widened("workspace").kinds())),
        )


def _times(runs: RunList, kinds: Rows, wall_ms: int | None) -> _Figures:
    stages = {row["stage"]: row for row in runs.durations()}
    for stage, prefix in _STAGES.items():
        if row := stages.get(stage):
            successes = SUCCESS_RATE.of(kinds)["good"]
            note = "" if prefix else part_of(row["runs"], successes, "successes") or "of a success"
            for title, key in (("median duration", "p50_ms"), ("95th percentile", "p95_ms")):
                yield f"{prefix}{title}".capitalize(), Cell(duration(row[key]), note=note)
    timed = total(kinds) - total(kinds, "runs_without_duration")
    if timed:
        yield "Total time", Cell(duration(wall_ms), note=part_of(timed, total(kinds), "runs"))


def _spend(runs: RunList, kinds: Rows, no_run: Rows) -> _Figures:
    whole, unpriced = cost.spend(kinds + no_run), WITHOUT_COST.of(kinds)["good"]
    caveat = spend_caveat(whole["unpricedTokens"], unpriced, whole.get("withoutRun"))
    if tokens := runs.tokens() + cost.token_total(no_run):
        note = f"{cost.token_total(no_run):,} with no run" if no_run else ""
        yield "Tokens", Cell(number(tokens), note=note)
    if kinds or no_run:
        yield "Cost", Cell(dollars(whole["dollars"]), note=caveat)
    if runs.is_of_models or unpriced == total(kinds):
        return
    yield (
        "Cost of a run",
        Cell(dollars(cost.dollars_per_run(kinds)), note=left_out(unpriced, "run")),
    )
    if (each := cost.dollars_per_success(kinds)) is not None:
        priced = total([row for row in kinds if row["priced"] == "whole"])
        yield "For a success", Cell(dollars(each), note=part_of(priced, total(kinds), "runs"))
    if list(runs.narrowed) == ["agents"]:
        priced = total(cost.review_totals(runs.aggregates), "priced_reviews")
        each = cost.cost(runs.aggregates)["dollarsPerReview"]
        yield "Cost of a review", Cell(dollars(each), note=f"over {counted(priced, 'review')}")
