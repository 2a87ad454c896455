"""Compare the counted spend with the providers' bills, and say what is paid."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from math import fsum
from typing import Annotated, Any, TypedDict, TypeVar

from pipelines.core.errors import CloseoutError
from pipelines.core.json import Json
from pipelines.core.plans import plan_rows
from pipelines.core.settings import Settings
from pipelines.core.zones import UTC_ZONE
from pipelines.models.sql_files import model_sql
from pipelines.report.aggregates import Aggregates
from pipelines.report.cost import Spend, total_spend
from pipelines.report.engines import has_bill_tables
from pipelines.report.figures import Rows, describe, group_rows
from pipelines.report.scope import ReportedScope, Scope
from pipelines.report.spending import plans
from pipelines.report.spending.cents import split_cents
from pipelines.report.spending.reconcile.explanations import (
    BillExplanation,
    explain_differences,
    sum_of,
)
from pipelines.warehouse.connection import Readable, records

K = TypeVar("K")
_SUMMED = ("billed_usd", "discounted_usd", "counted_usd")
_UNAVAILABLE = (
    "Bills and plans are only in the data folder that loaded them: they are not sent to ClickHouse,"
    " and a sender's token cannot read them. After an upgrade, run `closeout refresh` first."
)
_BILLED_DAYS = """
    select
        provider, billed_on, bool_or(is_partial) as is_partial,
        list(distinct account order by account) as accounts
    from bills where billed_on between $first and $last group by all order by all
"""


class BillFigures(TypedDict):
    billed: Annotated[float | None, describe("Null if no day has a whole bill.")]
    counted: Annotated[float | None, describe("Metered spend on those days, less any discount.")]
    difference: Annotated[float | None, describe("Billed minus counted.")]
    countedAtList: Annotated[float | None, describe("`counted` before the discount.")]


class BilledModel(BillFigures):
    model: Annotated[str | None, describe("Null where the bill is not split by model.")]


class BilledDay(BillFigures):
    day: str
    byModel: list[BilledModel]


class BilledProvider(BillFigures):
    provider: str
    accounts: list[str]
    discount: float
    byDay: list[BilledDay]
    byModel: list[BilledModel]
    daysWithoutBill: Annotated[list[str], describe("Left out of both sides.")]
    partialDays: Annotated[list[str], describe("Those of them whose bill is not yet whole.")]
    withoutBill: Annotated[float, describe("The metered spend on those days, at list prices.")]


class BillCoverage(TypedDict):
    dollars: Annotated[float, describe("All spend on these UTC days: the sum of the next three.")]
    compared: float
    onPlan: float
    withoutBill: float


class Reconciliation(ReportedScope, BillFigures):
    ignoresFilters: Annotated[bool, describe("A bill has no filters, so its side has all runs.")]
    spent: Annotated[Spend, describe("The report's spend for the same range and filters.")]
    allSpent: Annotated[Spend, describe("The same for `coverage`: all runs, by UTC day.")]
    coverage: BillCoverage
    byProvider: list[BilledProvider]
    explanations: list[BillExplanation]
    paid: plans.Paid
    seats: list[plans.Seat]
    cheaperOnPlan: list[plans.CheaperOnPlan]
    unknownPlans: Annotated[list[str], describe("In people.csv, but not in the settings.")]


def reconcile(snapshot: Readable, settings: Settings, scope: Scope) -> Reconciliation:
    """Compare all runs with the bills, by UTC day. Only what is paid follows filters and zone."""
    if not has_bill_tables(snapshot):
        raise CloseoutError(_UNAVAILABLE)
    if sorted(snapshot.execute("from plans").fetchall()) != plan_rows(settings.plans):
        raise CloseoutError("`[plans]` has changed since the last refresh. Run `closeout refresh`.")
    span = {"first": scope.days[0], "last": scope.days[-1]}
    both = records(snapshot, model_sql("analyses", "bills_and_payers"), span)
    rows = [row for row in both if row["billed_on"]]
    spend = [row for row in both if not row["billed_on"]]
    view = Aggregates(snapshot, scope)
    in_utc = replace(scope.unfiltered(), time_zone=UTC_ZONE).over(*span.values())
    payments = plans.Payments(view, settings)
    if is_utc := scope.time_zone == UTC_ZONE:
        payments.everyones_spend = spend  # This spares a second pass over the runs.
    for row in rows:
        row["discounted_usd"] = settings.cost.discounted(row["provider"], row["counted_usd"])
    billed_days = records(snapshot, _BILLED_DAYS, span)

    compared = group_rows(rows, "provider")
    parts = _split_spend(spend, compared, {day["provider"] for day in billed_days})
    days = [day for day in scope.days if day <= view.clock.date()]
    providers, totals = [], []
    for provider in sorted(name for kind, name in parts if kind == "withoutBill"):
        own, total = compared.get(provider, []), {}
        if own:
            total = _rounded_sums(own) | {"counted_usd": parts["compared", provider]}
            if not settings.cost.discount.get(provider):
                total["discounted_usd"] = total["counted_usd"]
            totals.append(total)
        billed = [day for day in billed_days if day["provider"] == provider]
        without_bill = parts["withoutBill", provider]
        providers.append(_provider(provider, total, own, billed, days, settings, without_bill))

    def coverage_of(wanted: str | None) -> float:
        return round(fsum(usd for (kind, _), usd in parts.items() if wanted in (kind, None)), 2)

    coverage: BillCoverage = {
        "dollars": coverage_of(None),
        "compared": coverage_of("compared"),
        "onPlan": coverage_of("onPlan"),
        "withoutBill": coverage_of("withoutBill"),
    }
    return {
        **scope.as_json(),
        **_figures(_rounded_sums(totals) if totals else {}),
        "ignoresFilters": payments.is_filtered,
        "spent": (spent := total_spend(view)),
        "allSpent": spent if is_utc and not payments.is_filtered else total_spend(view.of(in_utc)),
        "coverage": coverage,
        "byProvider": sorted(providers, key=lambda p: (-(p["billed"] or 0), -p["withoutBill"])),
        "explanations": explain_differences(snapshot, settings, rows, billed_days),
        "paid": payments.paid(),
        "seats": payments.seats(),
        "cheaperOnPlan": payments.cheaper_on_plan(),
        "unknownPlans": payments.unknown_plans,
    }


def _split_spend(
    spend: Rows, compared: Mapping[str, Rows], with_bills: set[str]
) -> dict[tuple[str, str], float]:
    """Split all spend into cents, by its key in ``BillCoverage`` and its provider."""
    exact = {("compared", name): sum_of(rows, "counted_usd") for name, rows in compared.items()}
    others = {("onPlan", ""): sum_of([row for row in spend if row["plan"]], "cost_usd")}
    metered = group_rows([row for row in spend if not row["plan"]], "provider")
    for name in sorted({*metered, *with_bills}):
        dollars = sum_of(metered.get(name, []), "cost_usd") - exact.get(("compared", name), 0)
        others["withoutBill", name] = round(dollars, 6)
    total, rest = sum_of(spend, "cost_usd"), fsum(others.values())
    if rest < 0.05:
        return split_cents(total, exact | others)
    # The other parts take the odd cents, which would show as a difference from an exact bill.
    rounded = {key: round(dollars, 2) for key, dollars in exact.items()}
    left = round(total, 2) - fsum(rounded.values())
    return rounded | split_cents(left, {key: usd * left / rest for key, usd in others.items()})


def _provider(
    provider: str,
    total: Json,
    rows: Rows,
    billed_days: Rows,
    days: list[date],
    settings: Settings,
    without_bill: float,
) -> BilledProvider:
    by_day = _split_by(total, rows, "billed_on")
    return {
        "provider": provider,
        **_figures(total),
        "accounts": sorted({account for day in billed_days for account in day["accounts"]}),
        "discount": settings.cost.discount.get(provider, 0),
        "byDay": [
            {"day": str(day), **_figures(by_day[day][0]), "byModel": _models(*by_day[day])}
            for day in sorted(by_day)
        ],
        "byModel": _models(total, rows),
        "daysWithoutBill": [str(day) for day in days if day not in by_day],
        "partialDays": [str(day["billed_on"]) for day in billed_days if day["is_partial"]],
        "withoutBill": without_bill,
    }


def _models(total: Json, rows: Rows) -> list[BilledModel]:
    used = [row for row in rows if any(row[column] for column in (*_SUMMED, "unpriced_tokens"))]
    models: list[BilledModel] = [
        {"model": model, **_figures(sums)}
        for model, (sums, _) in _split_by(total, used, "model").items()
    ]
    return sorted(models, key=lambda m: (-abs(m["difference"] or 0), m["model"] or ""))


def _figures(sums: Json) -> BillFigures:
    billed, counted, at_list = map(sums.get, _SUMMED)
    difference = None if billed is None or counted is None else round(billed - counted, 2) + 0
    return {
        "billed": billed,
        "counted": counted,
        "difference": difference,
        "countedAtList": at_list,
    }


def _rounded_sums(rows: Rows) -> Json:
    return {column: round(sum_of(rows, column), 2) for column in _SUMMED}


def _split_by(total: Json, rows: Rows, key: str) -> dict[Any, tuple[Json, Rows]]:
    """Group the rows, and give each group sums in cents that add up to those of ``total``."""
    groups: dict[Any, Rows] = {}
    for row in rows:
        groups.setdefault(row[key], []).append(row)
    cents = {
        column: _split_rounded(
            dollars, {name: sum_of(group, column) for name, group in groups.items()}
        )
        for column, dollars in total.items()
    }
    return {name: ({c: cents[c][name] for c in total}, group) for name, group in groups.items()}


def _split_rounded(total: float, parts: Mapping[K, float]) -> dict[K, float]:
    """Split a total that was itself rounded, and so can be a whole cent from its parts."""
    nearer = total + max(-0.004, min(0.004, fsum(parts.values()) - total))
    return split_cents(nearer, parts)
