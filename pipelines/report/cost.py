"""The report's cost figures. An average leaves out the runs that have no cost."""

from typing import Annotated, Literal, NotRequired, TypedDict

from pipelines.core.settings import Settings
from pipelines.core.vocabulary import COST_BASES, TOKEN_COLUMNS
from pipelines.models.sql_files import macro_sql
from pipelines.report.aggregates import Aggregates
from pipelines.report.figures import (
    SUCCESS_RATE,
    Named,
    Rows,
    describe,
    display_name,
    group_rows,
    row_as,
    stated_total,
    total,
)

TokenKey = Literal["inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens"]

# Summed directly, because grouping by pull request first takes most of the time.
REVIEWS_BY_AGENT = f"""
    select agent, {macro_sql("usage", "review_sums")},
        sum(if(has_cost, weight, 0))::bigint as priced_reviews
    from model group by agent
"""


class WithoutRun(TypedDict):
    """The part of the spend that belongs to no run. Per-run figures exclude it."""

    dollars: float | None
    tokens: int


class Spend(TypedDict):
    dollars: float | None
    withoutRun: NotRequired[WithoutRun]
    runsWithoutCost: NotRequired[Annotated[int, describe("Unpriced runs in this row, if any.")]]
    unpricedTokens: Annotated[int, describe("Tokens that have no price, and are not in `dollars`.")]


class Cost(Spend):
    dollarsPerReview: Annotated[float | None, describe("Reviewers' dollars, over priced reviews.")]
    unpricedReviews: int
    dollarsPerRun: Annotated[float | None, describe("The mean, without `unpricedRuns`.")]
    unpricedRuns: int


class CostWithBases(Cost):
    byBasis: Annotated[
        dict[str, float | None], describe("`dollars`, by where the price is from.", keys=COST_BASES)
    ]


class Tokens(TypedDict):
    inputTokens: int | None
    outputTokens: int | None
    cacheReadTokens: int | None
    cacheWriteTokens: int | None


class Cached(TypedDict):
    cacheHitRate: Annotated[
        float | None, describe("The share of input tokens that were read from the cache.")
    ]


class ModelSpend(Named, Tokens, Spend, Cached):
    """A model's own tokens and dollars. A run that used two models counts under both."""

    model: str
    runs: int


def total_spend(aggregates: Aggregates) -> Spend:
    """Return all of a scope's spend, and what it leaves out."""
    rows = aggregates.rows("cost_by_agent") + aggregates.without_run
    spent = spend(rows)
    if unpriced := sum(row["runs"] for row in rows if row["priced"] == "none"):
        spent["runsWithoutCost"] = unpriced
    return spent


def review_totals(aggregates: Aggregates) -> Rows:
    """Return each agent's counts of reviews, verdicts and findings."""
    return aggregates.rows("scoped_reviews", REVIEWS_BY_AGENT)


def dollars(rows: Rows) -> float | None:
    """Sum the rows' cost, or return None if no row has a cost."""
    priced = [row["cost_usd"] for row in rows if row["cost_usd"] is not None]
    return float(sum(priced)) if priced else None


def spend(rows: Rows) -> Spend:
    """Sum the rows' dollars and unpriced tokens, and note any spend without a run."""
    spent: Spend = {"dollars": dollars(rows), "unpricedTokens": total(rows, "unpriced_tokens")}
    if no_run := [row for row in rows if row.get("has_no_run")]:
        spent["withoutRun"] = {"dollars": dollars(no_run), "tokens": token_total(no_run)}
    if runs := sum(row.get("runs_without_cost") or 0 for row in rows):
        spent["runsWithoutCost"] = runs
    return spent


def cache_hit_rate(rows: Rows) -> float | None:
    """Divide the sums of the macro ``cache_sums``. None if no row records its use of the cache."""
    cacheable = total(rows, "cacheable_tokens")
    return total(rows, "hit_tokens") / cacheable if cacheable else None


def token_total(rows: Rows) -> int:
    return sum(total(rows, column) for column in TOKEN_COLUMNS)


def cost(aggregates: Aggregates) -> Cost:
    """Return the scope's total spend, and its average per run and per review."""
    runs, reviews = aggregates.rows("cost_by_agent"), review_totals(aggregates)
    priced = [row for row in runs if row["priced"] != "none"]
    reviewers = {row["agent"] for row in reviews}
    of_reviewers = [row for row in runs if row["agent"] in reviewers]
    return {
        **spend(runs + aggregates.without_run),
        "dollarsPerReview": _dollars_per(of_reviewers, total(reviews, "priced_reviews")),
        "unpricedReviews": total(reviews, "reviews") - total(reviews, "priced_reviews"),
        "dollarsPerRun": dollars_per_run(runs),
        "unpricedRuns": total(runs) - total(priced),
    }


def dollars_per_run(rows: Rows) -> float | None:
    priced = [row for row in rows if row["priced"] != "none"]
    return _dollars_per(priced, total(priced))


def dollars_per_success(rows: Rows) -> float | None:
    """Divide the cost of all wholly priced runs, failures included, by their successes."""
    priced = [row for row in rows if row["priced"] == "whole"]
    return _dollars_per(priced, SUCCESS_RATE.of(priced)["good"])


def dollars_by_basis(aggregates: Aggregates) -> dict[str, float | None]:
    bases = group_rows(aggregates.rows("spend_by_model") + aggregates.without_run, "cost_basis")
    return {basis: dollars(bases[basis]) for basis in COST_BASES if basis != "unpriced"}


def spend_by_model(aggregates: Aggregates, settings: Settings) -> list[ModelSpend]:
    """Return each model's tokens and spend, ranked by dollars and then by runs."""
    models = group_rows(aggregates.rows("spend_by_model") + aggregates.without_run, "model")
    entries: list[ModelSpend] = [
        {
            "model": model,
            **display_name(model, settings),
            "runs": total(rows),
            **row_as(Tokens, {name: stated_total(rows, name) for name in TOKEN_COLUMNS}),
            **spend(rows),
            "cacheHitRate": cache_hit_rate(rows),
        }
        for model, rows in models.items()
    ]
    return sorted(entries, key=lambda e: (-(e["dollars"] or 0), -e["runs"], e["model"]))


def _dollars_per(rows: Rows, count: int) -> float | None:
    amount = dollars(rows)
    return amount / count if amount is not None and count else None
