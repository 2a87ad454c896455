"""The report's ``breakdown`` and ``spendByDay``, by a field or a label."""

from datetime import date

from pipelines.core.settings import Settings
from pipelines.core.vocabulary import NOT_RECORDED, SURFACES
from pipelines.models.sql_files import model_sql
from pipelines.report.aggregates import Aggregates, Rows
from pipelines.report.cost import dollars, dollars_per_success, spend
from pipelines.report.figures import grouped, named, quantiles, total
from pipelines.report.ratios import SUCCESS_RATE, WITHOUT_COST
from pipelines.report.shapes.breakdown import Breakdown, BreakdownRow, Rest, SpendDay
from pipelines.report.usage import daily_runs, totals_by
from pipelines.report.without_run import spend_without_run

LARGEST = 50
COSTLIEST = 10
CHARTED = 6
THE_REST = "the rest"

_MOST_ORDERED = 1000
_FIRST_USED = f"""
    select chosen from {{}} where chosen <> '{NOT_RECORDED}'
    group by chosen order by min(finished_at), chosen limit {_MOST_ORDERED}
"""
_USED_MODELS = """(
    select used.model as chosen, scoped.finished_at
    from run_usage as used inner join scoped_runs as scoped on used.run_id = scoped.run_id
) as models"""

_Groups = dict[str, Rows]


def rows_by(aggregates: Aggregates, by: str) -> Rows | None:
    """None for the agent, whose rows the report has anyway."""
    if by == "agent":
        return None
    query = model_sql(
        "analyses",
        "breakdown",
        is_by_model=by == "model",
        largest=LARGEST,
        costliest=COSTLIEST,
        engine=aggregates.engine,
    )
    return aggregates.ask(query, by)


def breakdown(aggregates: Aggregates, by: str, rows: Rows | None, settings: Settings) -> Breakdown:
    kinds = grouped(rows or [], "kind")
    runs, spent, durations = (
        _of_agents(aggregates)
        if rows is None
        else (_by_name(kinds[kind]) for kind in ("runs", "spend", "durations"))
    )
    if rows is not None:
        for one in spend_without_run(aggregates, by):
            is_shown = one["chosen"] in (*runs, *spent, NOT_RECORDED) or not kinds["values"]
            spent.setdefault(one["chosen"] if is_shown else "", []).append(one)

    def row(name: str) -> BreakdownRow:
        own = runs.get(name, [])
        rest: Rest = {} if name else {"otherValues": total(kinds["values"])}
        cost = spend(spent.get(name, []))
        # A model's dollars are not those of the runs that it was the main model of.
        if by != "model" and (unpriced := WITHOUT_COST.of(own)["good"]):
            cost["runsWithoutCost"] = unpriced
        return {
            "value": name or THE_REST,
            **named(name, settings),
            "runs": total(own),
            "runSuccessRate": SUCCESS_RATE.of(own),
            **quantiles(durations.get(name, [])),
            "durationRuns": total(durations.get(name, [])),
            **cost,
            "whollyPricedRuns": total([one for one in own if one["priced"] == "whole"]),
            "dollarsPerSuccess": dollars_per_success(own),
            **rest,
        }

    entries = sorted(map(row, {*runs, *spent} - {""}), key=lambda e: (-e["runs"], e["value"]))
    costliest = sorted(entries, key=lambda entry: -(entry["dollars"] or 0))[:CHARTED]
    charted = [entry["value"] for entry in costliest if entry["dollars"]]
    entries += [row("")] if kinds["values"] else []
    surfaces = {row["surface"] for row in daily_runs(aggregates)} - {None, *SURFACES}
    order = {"surface": _order(aggregates, "surface", sorted(surfaces))}
    order[by] = order.get(by, {}) | _order(aggregates, by, charted)
    return {
        "by": by,
        "breakdown": entries,
        "spendByDay": _daily(aggregates, spent, charted),
        "valueOrder": order,
    }


def _order(aggregates: Aggregates, by: str, values: list[str]) -> dict[str, int]:
    """By the whole history, so that no range, filter or rank changes a value's place."""
    if not values:
        return {}
    everything = aggregates.of(aggregates.scope.unfiltered().history_until(aggregates.clock))
    rows = everything.ask(_FIRST_USED.format(_USED_MODELS if by == "model" else "scoped_runs"), by)
    used = [row["chosen"] for row in rows if by != "surface" or row["chosen"] not in SURFACES]
    places = {value: place for place, value in enumerate(dict.fromkeys([*used, *sorted(values)]))}
    return {value: places[value] for value in values}


def _by_name(rows: Rows) -> _Groups:
    groups: _Groups = {}
    for row in rows:
        groups.setdefault(row["name"], []).append(row)
    return groups


def _of_agents(aggregates: Aggregates) -> tuple[_Groups, _Groups, _Groups]:
    agents = grouped(aggregates.rows("cost_by_agent"), "agent")
    # The durations of a single agent have been worked out already.
    durations = (
        grouped(aggregates.rows("duration_by_agent"), "agent")
        if len(agents) > 1
        else dict.fromkeys(agents, aggregates.rows("duration_overall"))
    )
    return agents, grouped(totals_by(aggregates, "agent"), "agent"), durations


def _daily(aggregates: Aggregates, spent: _Groups, charted: list[str]) -> list[SpendDay]:
    days = grouped([{**row, "name": name} for name, own in spent.items() for row in own], "day")

    def entry(day: date) -> SpendDay:
        rows, whole = days[day], spend(days[day])
        shown: SpendDay = {
            "day": str(day),
            "dollars": whole["dollars"],
            "byValue": {
                name: dollars([row for row in rows if row["name"] == name]) or 0.0
                for name in charted
            },
            "others": dollars([row for row in rows if row["name"] not in charted]) or 0.0,
        }
        if "withoutRun" in whole:
            shown["withoutRun"] = whole["withoutRun"]
        return shown

    return list(map(entry, aggregates.scope.days))
