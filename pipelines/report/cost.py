"""The report's dollars. An average leaves out the runs that have none."""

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

# Straight from the rows: to add these up for each pull request first takes most of the time.
REVIEWS_BY_AGENT = f"""
    select agent, {macro_sql("usage", "review_sums")},
        sum(if(has_cost, weight, 0))::bigint as priced_reviews
    from model group by agent
"""


class WithoutRun(TypedDict):
    """The part of the spend that belongs to no run. No figure for each run includes it."""

    dollars: float | None
    tokens: int


class Spend(TypedDict):
    dollars: float | None
    withoutRun: NotRequired[WithoutRun]
    runsWithoutCost: NotRequired[Annotated[int, describe("In a table's row, when there are any.")]]
    unpricedTokens: Annotated[int, describe("Tokens that have no price, and are not in `dollars`.")]


class Cost(Spend):
    dollarsPerReview: Annotated[float | None, describe("Reviewers' dollars, over priced reviews.")]
    unpricedReviews: int
    dollarsPerRun: Annotated[float | None, describe("It leaves out `unpricedRuns`.")]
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


class ModelSpend(Named, Tokens, Spend):
    """A model's own tokens and dollars. A run that used two models counts under both."""

    model: str
    runs: int


def review_totals(aggregates: Aggregates) -> Rows:
    return aggregates.rows("scoped_reviews", REVIEWS_BY_AGENT)


def dollars(rows: Rows) -> float | None:
    priced = [row["cost_usd"] for row in rows if row["cost_usd"] is not None]
    return float(sum(priced)) if priced else None


def spend(rows: Rows) -> Spend:
    spent: Spend = {"dollars": dollars(rows), "unpricedTokens": total(rows, "unpriced_tokens")}
    if no_run := [row for row in rows if row.get("has_no_run")]:
        spent["withoutRun"] = {"dollars": dollars(no_run), "tokens": token_total(no_run)}
    if runs := sum(row.get("runs_without_cost") or 0 for row in rows):
        spent["runsWithoutCost"] = runs
    return spent


def token_total(rows: Rows) -> int:
    return sum(total(rows, column) for column in TOKEN_COLUMNS)


def cost(aggregates: Aggregates) -> Cost:
    runs, reviews = aggregates.rows("cost_by_agent"), review_totals(aggregates)
    priced = [row for row in runs if row["priced"] != "none"]
    reviewers = {row["agent"] for row in reviews}
    of_reviewers = [row for row in runs if row["agent"] in reviewers]
    return {
        **spend(runs + aggregates.without_run),
        "dollarsPerReview": _each(of_reviewers, total(reviews, "priced_reviews")),
        "unpricedReviews": total(reviews, "reviews") - total(reviews, "priced_reviews"),
        "dollarsPerRun": dollars_per_run(runs),
        "unpricedRuns": total(runs) - total(priced),
    }


def dollars_per_run(rows: Rows) -> float | None:
    priced = [row for row in rows if row["priced"] != "none"]
    return _each(priced, total(priced))


def dollars_per_success(rows: Rows) -> float | None:
    """The dollars of all wholly priced runs, failed ones too, over the successes among them."""
    priced = [row for row in rows if row["priced"] == "whole"]
    return _each(priced, SUCCESS_RATE.of(priced)["good"])


def dollars_by_basis(aggregates: Aggregates) -> dict[str, float | None]:
    bases = group_rows(aggregates.rows("spend_by_model") + aggregates.without_run, "cost_basis")
    return {basis: dollars(bases[basis]) for basis in COST_BASES if basis != "unpriced"}


def spend_by_model(aggregates: Aggregates, settings: Settings) -> list[ModelSpend]:
    """Ranked by dollars, then by runs."""
    models = group_rows(aggregates.rows("spend_by_model") + aggregates.without_run, "model")
    entries: list[ModelSpend] = [
        {
            "model": model,
            **display_name(model, settings),
            "runs": total(rows),
            **row_as(Tokens, {name: stated_total(rows, name) for name in TOKEN_COLUMNS}),
            **spend(rows),
        }
        for model, rows in models.items()
    ]
    return sorted(entries, key=lambda e: (-(e["dollars"] or 0), -e["runs"], e["model"]))


def _each(rows: Rows, count: int) -> float | None:
    amount = dollars(rows)
    return amount / count if amount is not None and count else None
