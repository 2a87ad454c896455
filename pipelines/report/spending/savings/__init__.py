"""What should we change? Savings are ranked and never added, because one run can be in several."""

from collections.abc import Callable
from typing import Annotated, TypedDict

from pipelines.core.settings import Settings
from pipelines.core.wording import dollars
from pipelines.report import cost
from pipelines.report.aggregates import Aggregates
from pipelines.report.figures import describe
from pipelines.report.scope import ReportedScope, Scope
from pipelines.report.spending.savings.caching import call_searches, low_hit_rates
from pipelines.report.spending.savings.findings import WORDING, Examined, Saving, SavingKind, Search
from pipelines.report.spending.savings.outcomes import cheaper_models, failed_runs
from pipelines.report.spending.savings.seats import idle_seats
from pipelines.warehouse.connection import Readable

MAX_SAVINGS = 10


class SavingSearch(TypedDict):
    """What was examined for one kind of saving."""

    kind: SavingKind
    listed: Annotated[int, describe("How many savings of this kind are in the list.")]
    unlisted: Annotated[int, describe("How many more were too small for the list.")]
    examinedShare: Annotated[
        float | None, describe("The share of the spend with the data for it. Null for seats.")
    ]
    advice: Annotated[str | None, describe("Why the rest was not examined, or what to load.")]


class Savings(ReportedScope):
    spent: Annotated[cost.Spend, describe("The report's spend for the same range and filters.")]
    savings: Annotated[list[Saving], describe("Largest first. They overlap, so do not add them.")]
    minDollars: Annotated[float, describe("A smaller saving is not listed, except on seats.")]
    perCallShare: Annotated[float | None, describe("The share of the spend with per-call data.")]
    searches: list[SavingSearch]


def savings(snapshot: Readable, settings: Settings, scope: Scope) -> Savings:
    aggregates = Aggregates(snapshot, scope)
    spent = cost.total_spend(aggregates)
    view = Examined(aggregates, settings, spent["dollars"] or 0.0)
    searches: dict[SavingKind, Search] = {}
    if view.dollars:  # Without any spend, every seat would look idle.
        searches = call_searches(view) | {
            "lowCacheHitRate": low_hit_rates(view),
            "failedRuns": failed_runs(view),
            "cheaperModel": cheaper_models(view),
            "idleSeats": idle_seats(view),
        }
    large = [
        saving
        for kind, search in searches.items()
        for saving in search.savings
        # A fee is money paid, however small it is next to list prices.
        if saving["dollars"] >= (1 if kind == "idleSeats" else view.min_dollars)
    ]
    listed = sorted(large, key=lambda saving: (-saving["dollars"], saving["title"]))[:MAX_SAVINGS]

    def summary(kind: SavingKind) -> SavingSearch:
        found, examined, advice = searches[kind]
        share = None if examined is None else min(round(examined / view.dollars, 4), 1.0)
        count = sum(saving["kind"] == kind for saving in listed)
        return {
            "kind": kind,
            "listed": count,
            "unlisted": len(found) - count,
            "examinedShare": share,
            "advice": advice if advice and share != 1 else None,
        }

    return {
        **scope.as_json(),
        "spent": spent,
        "savings": listed,
        "minDollars": round(view.min_dollars, 2),
        "perCallShare": summary("longContext")["examinedShare"] if searches else None,
        "searches": [summary(kind) for kind in WORDING if searches],
    }


def top_saving(
    result: Savings, names_people: bool, quoted: Callable[[str], str] = str
) -> str | None:
    """Put the largest saving into two sentences. ``quoted`` is applied to all users' text."""
    if not result["savings"]:
        return None
    top = result["savings"][0]
    about = {key: quoted(text) for key, text in top["about"].items()}
    if "requester" in top["runFilters"] and not names_people:
        about["who"] = "one person"
    title = WORDING[top["kind"]].title.format(**about)
    return f"{title}: up to {dollars(top['dollars'])}. {top['action']}"
