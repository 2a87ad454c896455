"""The first page: is anything wrong, and what does it cost?"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from pipelines.answers.alerts import leads
from pipelines.answers.breakdown import breakdown_card, by_choices, spend_chart_card
from pipelines.answers.common import change, report_page
from pipelines.answers.goals import bad_runs, goal_cards, recent_bad_runs, runs_of
from pipelines.answers.links import Links
from pipelines.answers.spend import spend_card
from pipelines.answers.widgets import Banner, Card, Cell, Note, Page, Table, Tile
from pipelines.core.text import counted
from pipelines.core.wording import dollars, number, percent
from pipelines.report.alerts import wording
from pipelines.report.shapes.report import Report
from pipelines.report.sites import shared_runs_notice
from pipelines.report.wording import has_figures, total_caveat, without_run_notice

PATH = "/metrics/overview"
PROBLEMS_UNFOLDED = 4


def overview_page(
    report: Report, links: Links, notices: Sequence[Banner] = (), labels: Sequence[str] = ()
) -> Page:
    """``notices`` stand above every page, and count among the problems here."""
    view, links = links, links.pinned_to(report["range"])
    problems = [
        *(Cell(notice.title, tone="error") for notice in notices),
        *goal_problems(report, links),
        *_of_runs(report, links),
        *_of_the_data(report, links),
    ]
    spend = spend_chart_card(report, links, by_choices(report, labels, view, PATH))
    page = report_page(Page("overview", "Overview"), report, view, PATH)
    page = replace(page, banners=[banner for banner in page.banners if banner.level == "info"])
    attention = _attention(report, problems, view)
    if not has_figures(report):
        cards = [*[replace(attention, is_wide=True)] * bool(problems), *page.cards]
        return replace(page, cards=[*cards, *goal_cards(report, links)])
    return replace(
        page,
        tiles=_tiles(report, links, len(problems)),
        cards=[
            attention,
            replace(spend, is_wide=False),
            *goal_cards(report, links),
            breakdown_card(report, links),
            *[spend_card(report, links)] * bool(report["usage"]["spendByModel"]),
        ],
    )


def _tiles(report: Report, links: Links, problems: int) -> list[Tile]:
    cost, success = report["usage"]["cost"], report["system"]["tiles"]["runSuccessRate"]
    return [
        Tile(
            "problems",
            "Is anything wrong?",
            counted(problems, "problem") if problems else "Nothing found",
            "see what needs attention" if problems else "by alerts, goals and data checks",
            "#attention" if problems and not links.is_offline else None,
            mood="troubled" if problems else "calm",
        ),
        Tile(
            "dollars",
            "Cost",
            dollars(cost["dollars"]),
            total_caveat(cost) or "of all runs",
            links.runs(sort="-cost"),
            change(report, "dollars", is_share=False),
        ),
        Tile(
            "runSuccessRate",
            "Run success rate",
            percent(success["ratio"]),
            f"{number(success['good'])} of {number(success['total'])} that ran to an end",
            links.runs(outcome="success"),
            change(report, "runSuccessRate", is_share=True, up_is="better"),
        ),
        Tile(
            "runs",
            "Runs",
            number(report["usage"]["runs"]),
            "of every outcome",
            links.runs(),
            change(report, "runs", is_share=False),
        ),
    ]


def _attention(report: Report, problems: list[Cell], links: Links) -> Card:
    table = Table(
        ["Problem"],
        [[problem] for problem in problems],
        empty="No open incident in this view, no missed goal, and nothing in quarantine.",
        fold_after=PROBLEMS_UNFOLDED,
    )
    ended = [
        alert for alert in wording.incidents(report["alerts"]) if alert["incident"]["recovery"]
    ]
    notes = [Note(f"{counted(len(ended), 'incident')} of this range ended; see System health.")]
    notes *= bool(ended)
    if tokens := report["usage"]["cost"]["unpricedTokens"]:
        notes.append(Note(f"Without a price, and so in no cost: {counted(tokens, 'token')}."))
    return Card("attention", "Needs attention", "", [table, *notes], is_target=True)


def goal_problems(report: Report, links: Links) -> Iterator[Cell]:
    for objective in report["objectives"]:
        if burn := objective["alert"]:
            href = recent_bad_runs(report, objective, burn["hours"], links)
            yield Cell(
                wording.burn_headline(objective, burn), href, wording.burn_causes(burn), "error"
            )
        elif objective["isMet"] is False:
            yield Cell(
                wording.missed_headline(objective), bad_runs(objective, links).runs(), tone="error"
            )
    for budget in report["budgets"]:
        if wording.needs_attention(budget):
            href = runs_of(budget, "budget", links).runs(sort="-cost")
            tone = "error" if budget["alert"] == "passed" else "caution"
            yield Cell(wording.budget_headline(budget), href, tone=tone)
    for goal in (*report["objectives"], *report["budgets"]):
        if goal["problem"]:
            yield Cell(
                f"{wording.in_quotes(goal['name'])} matches no run.",
                None,
                goal["problem"],
                "caution",
            )


def _of_runs(report: Report, links: Links) -> Iterator[Cell]:
    for alert in wording.incidents(report["alerts"]):
        if not alert["incident"]["recovery"]:
            href = next((lead.href for lead in leads(alert, links)), None)
            yield Cell(wording.headline(alert), href, wording.explanation(alert), "error")


def _of_the_data(report: Report, links: Links) -> Iterator[Cell]:
    if shared := shared_runs_notice(report.get("sharedRuns")):
        yield Cell(shared, tone="caution")
    if bad := report["data"]["quarantined"]:
        text = f"In quarantine, and so in no figure: {counted(bad, 'event')}."
        yield Cell(text, None if "sites" in report else links.to("/metrics/data"), tone="caution")
    if notice := without_run_notice(report["usage"]["cost"]):
        href = links.runs()
        yield Cell(notice, href and f"{href}#without-run", tone="caution")
    delivery, href = report.get("delivery"), links.to("/metrics/delivery")
    if delivery and (outstanding := len(delivery["outstanding"])):
        yield Cell(
            f"Not delivered to GitHub: {counted(outstanding, 'verdict')}.", href, tone="caution"
        )
    elif "delivery" in report and delivery is None:
        yield Cell("What was delivered to GitHub is not published.", href, tone="caution")
