"""The report on one page, for the terminal: the tabs' tiles and tables, without their charts."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from pipelines.answers import health, quality, usage
from pipelines.answers.common import all_sites_banners, silent_site_banners, without_columns
from pipelines.answers.goals import goal_cards
from pipelines.answers.links import Links
from pipelines.answers.overview import goal_problems
from pipelines.answers.widgets import Banner, Card, Cell, Chart, Note, Page, Rows, Table
from pipelines.core.wording import dollars, moment, number, percent
from pipelines.report import wording
from pipelines.report.delivery import STATES as DELIVERY_STATES
from pipelines.report.shapes.report import Report

MOST_ROWS = 15
MOST_EMPTY_DAYS = 31  # A longer range lists only the days that have something.
_LONG_LISTS = ("spend-by-model", "by-repository", "by-model", "by-requester")
_NO_LINKS = Links(is_offline=True)


def summary_page(report: Report, now: datetime) -> Page:
    span, sites = report["range"], report.get("sites", [])
    health_tab = health.health_page(report, _NO_LINKS)
    usage_tab = usage.usage_page(report, _NO_LINKS)
    tiles, cards = [*health_tab.tiles, *usage_tab.tiles], goal_cards(report, _NO_LINKS)
    if wording.has_figures(report):
        cards += [_by_day(report), _by_hour(report), *health_tab.cards, *usage_tab.cards]
        if report["has"]["verdicts"]:
            tiles.append(usage.cost_of_a_run_tile(report, _NO_LINKS))
    else:
        cards += usage_tab.cards
        if report["pullRequests"]:
            cards.append(usage.pull_requests_card(report["pullRequests"]))
    if report["system"]["failedWrites"] and not any(c.key == "completeness" for c in cards):
        cards.append(health.completeness_card(report["system"], _NO_LINKS))
    if (merges := report["quality"]) and merges["merged"] and report["has"]["verdicts"]:
        tiles += quality.quality_tiles(merges, _NO_LINKS)
        cards.append(quality.reverts_card(report, merges, _NO_LINKS))
    goals = [
        Banner("alert" if problem.tone == "error" else "warning", problem.text, problem.note or "")
        for problem in goal_problems(report, _NO_LINKS)
    ]
    return Page(
        "summary",
        f"{span['from']} to {span['to']} ({report['timeZone']}), {wording.chosen_filters(report)}."
        f" Refreshed {report['refreshedAt']}.",
        tiles=tiles,
        cards=[
            *(_shortened(card) for card in cards if not _is_chart(card)),
            Card("notes", "", "", list(map(Note, _closing_notes(report)))),
        ],
        banners=[
            *all_sites_banners(sites),
            *silent_site_banners(sites, now),
            *usage_tab.banners,
            *goals,
        ],
    )


def _is_chart(card: Card) -> bool:
    """One table of the days stands for the charts. Reviews per pull request has only a few rows."""
    has_chart = any(isinstance(content, Chart) for content in card.contents)
    return card.key == "spend" or (has_chart and card.key != "reviews-per-pull-request")


def _shortened(card: Card) -> Card:
    table, *notes = card.contents
    if card.key not in _LONG_LISTS or not isinstance(table, Table) or len(table.rows) <= MOST_ROWS:
        return card
    caption = f"The top {MOST_ROWS} of {len(table.rows):,}; --json has all."
    return replace(
        card, contents=[replace(table, rows=table.rows[:MOST_ROWS], caption=caption), *notes]
    )


def _by_day(report: Report) -> Card:
    days = zip(
        report["usage"]["byDay"], report["system"]["byDay"], report["spendByDay"], strict=True
    )
    rows: Rows = [
        [
            used["day"],
            number(used["runs"]),
            *(percent(shares[key]["ratio"]) for key in ("runSuccessRate", "warmStartShare")),
            Cell(
                dollars(spent["dollars"]), note=wording.spend_caveat(0, 0, spent.get("withoutRun"))
            ),
        ]
        for used, shares, spent in days
        if used["runs"] or spent["dollars"] or report["range"]["days"] <= MOST_EMPTY_DAYS
    ]
    return _periods(report, "Day", "By day", rows)


def _by_hour(report: Report) -> Card:
    hours = zip(report["usage"].get("byHour", []), report["system"].get("byHour", []), strict=True)
    rows = [
        [
            moment(used["at"], report["timeZone"]),
            number(used["runs"]),
            *(percent(shares[key]["ratio"]) for key in ("runSuccessRate", "warmStartShare")),
            dollars(used["dollars"]),
        ]
        for used, shares in hours
        if used["runs"]
    ]
    return _periods(report, "Hour", "By hour, where there were runs", rows)


def _periods(report: Report, unit: str, title: str, rows: Rows) -> Card:
    table = Table([unit, "Runs", "Run success rate", "Warm-start share", "Cost"], rows)
    unused = None if report["has"]["workspaces"] else "Warm-start share"
    return Card(f"by-{unit.lower()}", title, "", [without_columns(table, unused)])


def _closing_notes(report: Report) -> Iterator[str]:
    """What the pages offer as links, as options of the command, and the state of the data."""
    if report["available"] and not wording.has_figures(report):
        yield "Choose among these with --agent, --from and --to."
    if latest := report["latestRange"]:
        yield f"The latest range that has runs: --from {latest['from']} --to {latest['to']}"
    if others := wording.other_agents(report):
        yield f"{others} `--agent all` shows every agent."
    if outside := wording.runs_outside_notice(report):
        yield f"{outside} `--from all` shows all time."
    if sent := report.get("delivery"):
        states = ", ".join(f"{sent[state]:,} {state}" for state in DELIVERY_STATES)
        yield f"Verdicts for GitHub: {sent['owed']:,}; {states}."
    data = report["data"]
    yield f"{wording.state_counts(data)} {number(data['quarantined'])} in quarantine."
