"""The report's ``breakdown`` and ``spendByDay``, by a field or a label."""

from pipelines.core.settings import Settings
from pipelines.models.sql_files import model_sql
from pipelines.report.aggregates import Aggregates, Rows
from pipelines.report.cost import dollars, dollars_per_success, spend
from pipelines.report.figures import grouped, named, quantiles, total
from pipelines.report.ratios import SUCCESS_RATE
from pipelines.report.shapes.breakdown import Breakdown, BreakdownRow, Rest, SpendDay
from pipelines.report.usage import spend_by_agent_and_day

LARGEST = 50
COSTLIEST = 10
CHARTED = 6
THE_REST = "the rest"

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

    def row(name: str) -> BreakdownRow:
        own = runs.get(name, [])
        rest: Rest = {} if name else {"otherValues": total(kinds["values"])}
        return {
            "value": name or THE_REST,
            **named(name, settings),
            "runs": total(own),
            "runSuccessRate": SUCCESS_RATE.of(own),
            **quantiles(durations.get(name, [])),
            **spend(spent.get(name, [])),
            "dollarsPerSuccess": dollars_per_success(own),
            **rest,
        }

    entries = sorted(map(row, {*runs, *spent} - {""}), key=lambda e: (-e["runs"], e["value"]))
    costliest = sorted(entries, key=lambda entry: -(entry["dollars"] or 0))[:CHARTED]
    charted = [entry["value"] for entry in costliest if entry["dollars"]]
    entries += [row("")] if kinds["values"] else []
    return {"by": by, "breakdown": entries, "spendByDay": _daily(aggregates, spent, charted)}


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
    return agents, grouped(spend_by_agent_and_day(aggregates), "agent"), durations


def _daily(aggregates: Aggregates, spent: _Groups, charted: list[str]) -> list[SpendDay]:
    days = grouped([{**row, "name": name} for name, own in spent.items() for row in own], "day")
    return [
        {
            "day": str(day),
            "dollars": dollars(days[day]),
            "byValue": {
                name: dollars([row for row in days[day] if row["name"] == name]) or 0.0
                for name in charted
            },
            "others": dollars([row for row in days[day] if row["name"] not in charted]) or 0.0,
        }
        for day in aggregates.scope.days
    ]
