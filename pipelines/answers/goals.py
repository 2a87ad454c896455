"""The tables of objectives and budgets, and the list of those that need attention."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime, timedelta

from pipelines.answers.cells import figure_cell, fill_card_rows
from pipelines.answers.charts import chart, short_day
from pipelines.answers.links import Links
from pipelines.answers.widgets import Card, Cell, Datum, Series, Table
from pipelines.core.text import pluralize
from pipelines.core.vocabulary import EVERY_AGENT
from pipelines.core.wording import dollars, percent
from pipelines.report.alerts import wording
from pipelines.report.goals.budgets import ReportedBudget
from pipelines.report.goals.objectives import BurnRate, ReportedObjective
from pipelines.report.shapes.report import Report

_TONES = {"Met": "success", "Within budget": "success", "No runs": "unknown"} | dict.fromkeys(
    ("Missed", "Burning fast", "Over budget"), "error"
)


def _goal_links(goal: ReportedObjective | ReportedBudget, kind: str, links: Links) -> Links:
    """Return links to a goal's runs. They drop the view's filters, which goals ignore."""
    goal_links = replace(links, carried={"agent": EVERY_AGENT, kind: goal["name"]})
    return goal_links.pinned_to(goal["range"])


def _bad_runs(objective: ReportedObjective, links: Links) -> Links:
    if (minutes := objective["underMinutes"]) is not None:
        bad = {"outcome": "success", "overMs": f"{minutes * 60_000:.0f}"}
    else:
        bad = {"start": "cold"} if objective["metric"] == "warmStartShare" else {"ending": "bad"}
    return _goal_links(objective, "objective", links).with_params(bad)


def _counted_run_filters(objective: ReportedObjective) -> dict[str, str]:
    if objective["underMinutes"] is not None:
        return {"outcome": "success", "duration": "known"}
    return {"start": "any"} if objective["metric"] == "warmStartShare" else {"ending": "any"}


def _recent_bad_url(
    report: Report, objective: ReportedObjective, hours: int, links: Links
) -> str | None:
    since = datetime.fromisoformat(report["refreshedAt"]) - timedelta(hours=hours)
    first = min(str(since.date() - timedelta(1)), objective["range"]["to"])
    return _bad_runs(objective, links).runs(**{"from": first, "after": since.isoformat()})


def goal_problems(report: Report, links: Links) -> Iterator[Cell]:
    for objective in report["objectives"]:
        if burn := objective["alert"]:
            headline, causes = wording.burn_headline(objective, burn), wording.burn_causes(burn)
            href = _recent_bad_url(report, objective, burn["hours"], links)
            yield Cell(headline, href, causes, "error")
        elif objective["isMet"] is False:
            href = _bad_runs(objective, links).runs()
            yield Cell(wording.missed_headline(objective), href, tone="error")
    for budget in filter(wording.needs_attention, report["budgets"]):
        href = _goal_links(budget, "budget", links).runs(sort="-cost")
        tone = "error" if budget["alert"] == "passed" else "caution"
        yield Cell(wording.budget_headline(budget), href, tone=tone)
    for goal in (*report["objectives"], *report["budgets"]):
        if goal["problem"]:
            headline = f"{wording.in_quotes(goal['name'])} matches no run."
            yield Cell(headline, None, goal["problem"], "caution")


def _objectives_card(report: Report, links: Links) -> Card:
    def row(objective: ReportedObjective) -> list[Cell]:
        attained, state = objective["attained"], wording.objective_state(objective)
        bad, runs = attained["total"] - attained["good"], _goal_links(objective, "objective", links)
        total = Cell(
            pluralize(attained["total"], "run"), runs.runs(**_counted_run_filters(objective))
        )
        short = Cell(f"{bad:,} fell short", _bad_runs(objective, links).runs() if bad else None)
        since = f"since {objective['range']['from']}"
        return [
            Cell(objective["name"], runs.runs(), wording.target_text(objective)),
            Cell(state, note=objective["problem"], tone=_TONES[state]),
            Cell(percent(attained["ratio"]), note=since, basis=total),
            Cell(percent(objective["budgetLeft"]), basis=short),
            *(burn_cell(objective, burn) for burn in objective["burnRates"]),
        ]

    def burn_cell(objective: ReportedObjective, burn: BurnRate) -> Cell:
        href = _recent_bad_url(report, objective, burn["hours"], links) if burn["bad"] else None
        basis = Cell(f"{burn['bad']:,} bad", href) if burn["total"] else None
        return Cell(wording.burn_rate(burn["rate"]), basis=basis)

    hours = [f"Burn, {burn['hours']}h" for burn in report["objectives"][0]["burnRates"]]
    headers = ["Objective", "State", "Attained", "Allowance left", *hours]
    table = Table(headers, list(map(row, report["objectives"])), 2, stacks=True)
    subtitle = (
        "As of the last refresh, whatever the range and filters."
        " The target allows some bad runs. A burn above 1\N{MULTIPLICATION SIGN} uses them up too"
        " fast."
    )
    return Card("objectives", "Objectives", subtitle, [table], True)


def _budgets_card(report: Report, links: Links) -> Card:
    def row(budget: ReportedBudget) -> list[Cell | str]:
        state, since, problem = wording.budget_state(budget), budget["overSince"], budget["problem"]
        href = _goal_links(budget, "budget", links).runs(sort="-cost")
        tone = _TONES.get(state, "caution")
        spent, is_new = None if problem else budget["spent"], budget["projected"] is None
        return [
            Cell(budget["name"], href),
            Cell(state, note=problem or (since and f"since {since}"), tone=tone),
            figure_cell(spent, dollars, href, wording.budget_caveat(budget)),
            dollars(budget["dollarsAMonth"]),
            Cell(dollars(budget["projected"]), note="under a week of history" * is_new),
        ]

    headers = ["Budget", "State", "Spent", "A month", "Projected"]
    table = Table(headers, list(map(row, report["budgets"])), 2, stacks=True)
    subtitle = (
        "This calendar month, whatever the range and filters."
        " The projection follows the weekdays of the last four weeks."
    )
    return Card("budgets", "Budgets", subtitle, [table], True)


def _running_total_card(number: int, budget: ReportedBudget, links: Links) -> Card:
    spent = {day["day"]: day["spent"] for day in budget["byDay"]}
    goal_links = _goal_links(budget, "budget", links)
    first, last = (date.fromisoformat(budget["range"][end]) for end in ("from", "to"))
    days = [str(first + timedelta(offset)) for offset in range(last.day)]
    data = [
        Datum(
            day,
            short_day(day),
            [spent.get(day), budget["dollarsAMonth"]],
            hrefs=[goal_links.runs(to=day, sort="-cost"), None],
            alert="Went over budget" if day == budget["overSince"] else None,
        )
        for day in days
    ]
    series = [Series("Spent so far", "series-1"), Series("Limit", "limit")]
    spend_chart = chart("line", "Day", series, data, dollars)
    title = f"{budget['name']}: running total in {first:%B}"
    return Card(f"budget-{number}", title, "", [spend_chart])


def goal_cards(report: Report, links: Links) -> list[Card]:
    budgets = [budget for budget in report["budgets"] if not budget["problem"]]
    return [
        *([_objectives_card(report, links)] if report["objectives"] else []),
        *([_budgets_card(report, links)] if report["budgets"] else []),
        *fill_card_rows(
            [_running_total_card(n, budget, links) for n, budget in enumerate(budgets, 1)]
        ),
    ]
