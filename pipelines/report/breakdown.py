"""The report's ``breakdown`` and ``spendByDay``, by a field or a label."""

from collections import defaultdict
from datetime import date, timedelta
from typing import Annotated, NotRequired, TypedDict

from pipelines.core.settings import Settings
from pipelines.core.vocabulary import NOT_RECORDED, SURFACES
from pipelines.models.sql_files import model_sql
from pipelines.report.aggregates import Aggregates
from pipelines.report.cost import (
    Cached,
    Spend,
    WithoutRun,
    cache_hit_rate,
    dollars,
    dollars_per_success,
    spend,
)
from pipelines.report.figures import (
    SUCCESS_RATE,
    WITHOUT_COST,
    Day,
    Named,
    Quantiles,
    Rows,
    Share,
    describe,
    display_name,
    group_rows,
    quantiles,
    total,
)
from pipelines.report.usage import daily_runs, totals_by

MAX_LARGEST_VALUES = 50
MAX_COSTLIEST_VALUES = 10
MAX_CHARTED = 6
THE_REST = "the rest"

_MAX_ORDERED = 1000
_FIRST_USED = f"""
    select chosen from {{}} where chosen <> '{NOT_RECORDED}'
    group by chosen order by min(finished_at), chosen limit {_MAX_ORDERED}
"""
_USED_MODELS = """(
    select used.model as chosen, scoped.finished_at
    from run_usage as used inner join scoped_runs as scoped on used.run_id = scoped.run_id
) as models"""


class _Rest(TypedDict):
    otherValues: NotRequired[
        Annotated[int, describe("How many smaller values this last row combines.")]
    ]


class BreakdownRow(Named, Quantiles, Spend, Cached, _Rest):
    value: Annotated[str, describe("`not recorded` for runs that have no value.")]
    runs: int
    runSuccessRate: Share
    durationRuns: Annotated[int, describe("The successes that have a duration.")]
    whollyPricedRuns: Annotated[int, describe("The runs with no unpriced tokens.")]
    dollarsPerSuccess: Annotated[
        float | None, describe("The cost of all wholly priced runs, over the successes among them.")
    ]


class SpendDay(TypedDict):
    day: Day
    dollars: float | None
    byValue: Annotated[dict[str, float], describe("The dollars of the costliest few values.")]
    others: Annotated[float, describe("The dollars of all other values.")]
    withoutRun: NotRequired[WithoutRun]


class Breakdown(TypedDict):
    by: Annotated[str, describe("The field or label of `breakdown` and `spendByDay`.")]
    breakdown: Annotated[list[BreakdownRow], describe("The rows add up to the whole.")]
    spendByDay: list[SpendDay]
    valueOrder: Annotated[
        dict[str, dict[str, int]],
        describe("For `by` and `surface`: charted values by first use, which sets colours."),
    ]


def breakdown_rows(aggregates: Aggregates) -> Rows:
    """Query runs, spend and durations by ``scope.by``. By agent, the report has them already."""
    if (by := aggregates.scope.by) == "agent":
        return []
    options = {
        "largest": MAX_LARGEST_VALUES,
        "costliest": MAX_COSTLIEST_VALUES,
        "engine": aggregates.engine,
    }
    query = model_sql("analyses", "breakdown", is_by_model=by == "model", **options)
    return aggregates.ask(query, by)


def breakdown(aggregates: Aggregates, rows: Rows, settings: Settings) -> Breakdown:
    """Build the breakdown table, the daily spend and the order of the charts' colours."""
    by, kinds = aggregates.scope.by, group_rows(rows, "kind")
    if by == "agent":
        runs = group_rows(aggregates.rows("cost_by_agent"), "agent")
        spent = group_rows(totals_by(aggregates, "agent"), "agent")
        if len(runs) > 1:
            durations = group_rows(aggregates.rows("duration_by_agent"), "agent")
        else:  # The durations of a single agent have been worked out already.
            durations = defaultdict(list, dict.fromkeys(runs, aggregates.rows("duration_overall")))
    else:
        runs, spent, durations = (
            group_rows(kinds[k], "name") for k in ("runs", "spend", "durations")
        )
        for extra in aggregates.without_run_by(by):
            is_shown = extra["chosen"] in (*runs, *spent, NOT_RECORDED) or not kinds["values"]
            spent[extra["chosen"] if is_shown else ""].append(extra)

    def row(name: str) -> BreakdownRow:
        group, cost = runs[name], spend(spent[name])
        rest: _Rest = {} if name else {"otherValues": total(kinds["values"])}
        # A model's dollars are not those of the runs that it was the main model of.
        if by != "model" and (unpriced := WITHOUT_COST.of(group)["good"]):
            cost["runsWithoutCost"] = unpriced
        return {
            "value": name or THE_REST,
            **display_name(name, settings),
            "runs": total(group),
            "runSuccessRate": SUCCESS_RATE.of(group),
            **quantiles(durations[name]),
            "durationRuns": total(durations[name]),
            **cost,
            "cacheHitRate": cache_hit_rate(spent[name]),
            "whollyPricedRuns": total([run for run in group if run["priced"] == "whole"]),
            "dollarsPerSuccess": dollars_per_success(group),
            **rest,
        }

    entries = sorted(map(row, {*runs, *spent} - {""}), key=lambda e: (-e["runs"], e["value"]))
    costliest = sorted(entries, key=lambda entry: -(entry["dollars"] or 0))[:MAX_CHARTED]
    charted = [entry["value"] for entry in costliest if entry["dollars"]]
    entries += [row("")] if kinds["values"] else []
    surfaces = {row["surface"] for row in daily_runs(aggregates)} - {None, *SURFACES}
    order = {"surface": _first_use_order(aggregates, "surface", sorted(surfaces))}
    order[by] = order.get(by, {}) | _first_use_order(aggregates, by, charted)
    days = group_rows(
        [{**row, "name": name} for name, group in spent.items() for row in group], "day"
    )
    daily = [_spend_day(day, days[day], charted) for day in aggregates.scope.days]
    return {"by": by, "breakdown": entries, "spendByDay": daily, "valueOrder": order}


def _first_use_order(aggregates: Aggregates, by: str, values: list[str]) -> dict[str, int]:
    """Number the values by first use in the whole history, so no filter changes their colours."""
    if not values:
        return {}
    everything = aggregates.all_time(is_filtered=False)
    query = _FIRST_USED.format(_USED_MODELS if by == "model" else "scoped_runs")
    first_at = min(row["first_finished_at"] for row in aggregates.agents)
    end = everything.scope.until_at
    # The first week usually settles the order, and is a small part of a long history.
    for until_at in sorted({min(first_at + timedelta(weeks=1), end), end}):
        rows = everything.of(everything.scope, until_at=until_at).ask(query, by)
        if len(rows) == _MAX_ORDERED or {NOT_RECORDED, *(r["chosen"] for r in rows)} >= {*values}:
            break
    used = [row["chosen"] for row in rows if by != "surface" or row["chosen"] not in SURFACES]
    places = {value: place for place, value in enumerate(dict.fromkeys([*used, *sorted(values)]))}
    return {value: places[value] for value in values}


def _spend_day(day: date, rows: Rows, charted: list[str]) -> SpendDay:
    whole, values = spend(rows), group_rows(rows, "name")
    entry: SpendDay = {
        "day": str(day),
        "dollars": whole["dollars"],
        "byValue": {name: dollars(values[name]) or 0.0 for name in charted},
        "others": dollars([row for row in rows if row["name"] not in charted]) or 0.0,
    }
    if "withoutRun" in whole:
        entry["withoutRun"] = whole["withoutRun"]
    return entry
