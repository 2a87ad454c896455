"""Objectives and budgets, as tables."""

from dataclasses import replace
from datetime import datetime, timedelta

from pipelines.core.text import counted
from pipelines.core.vocabulary import EVERY_AGENT
from pipelines.core.wording import dollars, percent
from pipelines.report.goals import wording
from pipelines.report.shapes.goals import ReportedBudget, ReportedObjective
from pipelines.report.shapes.report import Report
from pipelines.web.links import Links
from pipelines.web.widgets import Card, Cell, Rows, Table

_TONES = {"Met": "success", "Within": "success", "No runs": "unknown"} | dict.fromkeys(
    ("Missed", "Burning fast", "Passed"), "error"
)


def runs_of(goal: ReportedObjective | ReportedBudget, kind: str, links: Links) -> Links:
    """A goal is the same in every view, so none of the view's filters comes along."""
    own = replace(links, carried={"agent": EVERY_AGENT, kind: goal["name"]})
    return own.pinned_to(goal["range"])


def bad_runs(objective: ReportedObjective, links: Links) -> Links:
    if (minutes := objective["underMinutes"]) is not None:
        bad = {"outcome": "success", "overMs": f"{minutes * 60_000:.0f}"}
    else:
        bad = {"start": "cold"} if objective["metric"] == "warmStartShare" else {"ending": "bad"}
    return runs_of(objective, "objective", links).carrying(bad)


def recent_bad_runs(
    report: Report, objective: ReportedObjective, hours: int, links: Links
) -> str | None:
    since = datetime.fromisoformat(report["refreshedAt"]) - timedelta(hours=hours)
    first = min(str(since.date() - timedelta(1)), objective["range"]["to"])
    return bad_runs(objective, links).runs(**{"from": first, "after": since.isoformat()})


def objectives_card(report: Report, links: Links) -> Card:
    def row(objective: ReportedObjective) -> list[Cell]:
        attained, state = objective["attained"], wording.objective_state(objective)
        bad = attained["total"] - attained["good"]
        runs, short = (
            runs_of(objective, "objective", links).runs(),
            bad_runs(objective, links).runs(),
        )
        return [
            Cell(objective["name"], runs, wording.promise(objective)),
            Cell(state, note=objective["problem"], tone=_TONES[state]),
            Cell(percent(attained["ratio"]), runs, f"since {objective['range']['from']}"),
            Cell(percent(objective["budgetLeft"]), short if bad else None, f"{bad:,} fell short"),
            *(
                Cell(
                    wording.burn_rate(burn["rate"]),
                    recent_bad_runs(report, objective, burn["hours"], links)
                    if burn["bad"]
                    else None,
                )
                for burn in objective["burnRates"]
            ),
        ]

    hours = [f"Burn, {burn['hours']}h" for burn in report["objectives"][0]["burnRates"]]
    headers = ["Objective", "State", "Attained", "Allowance left", *hours]
    table = Table(headers, list(map(row, report["objectives"])), 2, stacks=True)
    subtitle = (
        "As of the last refresh, whatever the range and filters."
        " At a burn of 1\N{MULTIPLICATION SIGN}, the allowance for bad runs just lasts."
    )
    return Card("objectives", "Objectives", subtitle, [table], True)


def budgets_card(report: Report, links: Links) -> Card:
    rows: Rows = [
        [
            Cell(budget["name"], href),
            Cell(
                state,
                note=budget["problem"] or _unpriced(budget),
                tone=_TONES.get(state, "caution"),
            ),
            Cell(
                dollars(budget["spent"]),
                href,
                tone=_TONES.get(state, "caution"),
                share=min(budget["spent"] / budget["dollarsAMonth"], 1),
                room=10,
            ),
            dollars(budget["dollarsAMonth"]),
            Cell(
                dollars(budget["projected"]),
                note="under a week of history" * (budget["projected"] is None),
            ),
            counted(budget["unpricedTokens"], "token") if budget["unpricedTokens"] else "none",
        ]
        for budget in report["budgets"]
        for state, href in [
            (wording.budget_state(budget), runs_of(budget, "budget", links).runs(sort="-cost"))
        ]
    ]
    table = Table(
        ["Budget", "State", "Spent", "A month", "Projected", "Unpriced"], rows, 2, stacks=True
    )
    subtitle = (
        "This calendar month, whatever the range and filters."
        " The projection follows the weekdays of the last four weeks."
    )
    return Card("budgets", "Budgets", subtitle, [table], True)


def _unpriced(budget: ReportedBudget) -> str | None:
    return "by the tokens that have a price" if budget["unpricedTokens"] else None


def goal_cards(report: Report, links: Links) -> list[Card]:
    return [
        *([objectives_card(report, links)] if report["objectives"] else []),
        *([budgets_card(report, links)] if report["budgets"] else []),
    ]
