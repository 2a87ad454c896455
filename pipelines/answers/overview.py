"""The first page: is anything wrong, and what does it cost?"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from pipelines.answers import spend
from pipelines.answers.alerts import alert_links
from pipelines.answers.breakdown import breakdown_card
from pipelines.answers.cells import change_since_previous, headline_tile, out_of
from pipelines.answers.goals import goal_cards, goal_problems
from pipelines.answers.links import Links
from pipelines.answers.report_page import has_figures, report_page
from pipelines.answers.spending.questions import WHY_PATH
from pipelines.answers.widgets import Banner, Card, Cell, Note, Page, Table, Tile
from pipelines.core.text import pluralize
from pipelines.core.wording import percent
from pipelines.report.alerts import wording
from pipelines.report.cost import Cost
from pipelines.report.shapes.report import Report
from pipelines.report.sites import shared_runs_notice

PATH = "/metrics/overview"
PROBLEMS_UNFOLDED = 4
_WITHOUT_RUN_ADVICE = "Some model calls match no loaded run. Load their sessions."


def overview_page(
    report: Report,
    links: Links,
    notices: Sequence[Banner] = (),
    labels: Sequence[str] = (),
    silent: Cell | None = None,
) -> Page:
    """Build the Overview. ``notices`` and ``silent``, about missing senders, are problems."""
    view, links = links, links.pinned_to(report["range"])
    problems = [
        *(Cell(notice.title, tone="error") for notice in notices),
        *goal_problems(report, links),
        *_incident_problems(report, links),
        *filter(None, [silent]),
        *_data_problems(report, links),
    ]
    page = report_page(Page("overview", "Overview"), report, view, PATH)
    page = replace(page, banners=[banner for banner in page.banners if banner.level == "info"])
    attention, goals = _attention_card(report, problems), goal_cards(report, links)
    if not has_figures(report):
        first = [replace(attention, is_wide=True)] if problems else []
        return replace(page, cards=[*first, *page.cards, *goals])
    spent = replace(spend.spend_chart_card(report, view, PATH, labels), is_wide=False)
    cards = [attention, spent, *goals, breakdown_card(report, links)]
    if report["usage"]["spendByModel"]:
        cards.append(spend.spend_card(report, links))
    return replace(page, tiles=_tiles(report, view, len(problems), silent), cards=cards)


def _tiles(report: Report, view: Links, problems: int, silent: Cell | None) -> list[Tile]:
    caveat, links = spend.total_caveat(report["usage"]["cost"]), view.pinned_to(report["range"])
    total = headline_tile(report, "dollars", caveat or "of all runs", links.runs(sort="-cost"))
    if total.change and report["previous"]["change"]["dollars"] is not None:
        total = replace(total, change=replace(total.change, why_href=view.to(WHY_PATH)))
    success = report["system"]["tiles"]["runSuccessRate"]
    return [
        Tile(
            "problems",
            "Is anything wrong?",
            pluralize(problems, "problem") if problems else "Nothing found",
            "see what needs attention" if problems else "by alerts, goals and data checks",
            "#attention" if problems and not links.is_offline else None,
            mood="troubled" if problems else "calm",
        ),
        replace(total, aside=silent),
        Tile(
            "runSuccessRate",
            "Run success rate",
            percent(success["ratio"]),
            f"{out_of(success)} that ran to an end",
            links.runs(outcome="success"),
            change_since_previous(report, "runSuccessRate", "better", is_share=True),
        ),
        headline_tile(report, "runs", "of every outcome", links.runs()),
    ]


def _attention_card(report: Report, problems: list[Cell]) -> Card:
    empty = "No open incident in this view, no missed goal, and nothing in quarantine."
    table = Table(
        ["Problem"], [[problem] for problem in problems], 1, empty, fold_after=PROBLEMS_UNFOLDED
    )
    notes, incidents = [], wording.incidents(report["alerts"])
    if ended := sum(bool(alert["incident"]["recovery"]) for alert in incidents):
        notes.append(
            Note(f"{pluralize(ended, 'incident')} of this range ended; see System health.")
        )
    if tokens := report["usage"]["cost"]["unpricedTokens"]:
        notes.append(
            Note(f"Left out of the cost for lack of a price: {pluralize(tokens, 'token')}.")
        )
    if _is_minor_without_run(report["usage"]["cost"]):
        notes.append(Note(_WITHOUT_RUN_ADVICE))
    return Card("attention", "Needs attention", "", [table, *notes], is_target=True)


def _is_minor_without_run(cost: Cost) -> bool:
    """Whether there is spend with no run, and it is under 1% of all spend."""
    dollars = cost["withoutRun"]["dollars"] if "withoutRun" in cost else None
    return dollars is not None and dollars < (cost["dollars"] or 0) / 100


def _incident_problems(report: Report, links: Links) -> Iterator[Cell]:
    for alert in wording.incidents(report["alerts"]):
        if not alert["incident"]["recovery"]:
            href = next((link.href for link in alert_links(alert, links)), None)
            yield Cell(wording.headline(alert), href, wording.explanation(alert), "error")


def _data_problems(report: Report, links: Links) -> Iterator[Cell]:
    if shared := shared_runs_notice(report.get("sharedRuns")):
        yield Cell(shared, tone="caution")
    if bad := report["data"]["quarantined"]:
        text = f"Invalid, so quarantined and not counted: {pluralize(bad, 'event')}."
        yield Cell(text, None if "sites" in report else links.to("/metrics/data"), tone="caution")
    cost = report["usage"]["cost"]
    if (notice := spend.without_run_notice(cost)) and not _is_minor_without_run(cost):
        href = links.runs()
        yield Cell(notice, href and f"{href}#without-run", _WITHOUT_RUN_ADVICE, "caution")
    delivery, href = report.get("delivery"), links.to("/metrics/delivery")
    if delivery and (outstanding := len(delivery["outstanding"])):
        text = f"Not delivered to GitHub: {pluralize(outstanding, 'verdict')}."
        yield Cell(text, href, tone="caution")
    elif "delivery" in report and delivery is None:
        yield Cell("Delivery figures are not published. Run a refresh.", href, tone="caution")
