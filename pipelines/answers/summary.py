"""The report on one page, for the terminal: the tabs' tiles and tables, without their charts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from pipelines.answers import health, quality, selection, usage
from pipelines.answers.goals import goal_cards, goal_problems
from pipelines.answers.links import NO_LINKS
from pipelines.answers.notices import all_sites_banners, silent_site_banners
from pipelines.answers.report_page import has_figures
from pipelines.answers.widgets import Banner, Card, Cell, Chart, Page, Rows, Table
from pipelines.core.times import utc_now
from pipelines.core.wording import dollars, format_time, number, percent, spend_caveat, state_counts
from pipelines.report.delivery import STATES as DELIVERY_STATES
from pipelines.report.shapes.report import Report
from pipelines.report.system import TILE_TITLES, tiles_that_apply

MAX_ROWS = 15
MAX_EMPTY_DAYS = 31  # A longer range lists only the days that have something.
_LONG_LISTS = ("spend-by-model", "by-repository", "by-model", "by-requester")


def summary_page(report: Report) -> Page:
    sites = report.get("sites", [])
    health_tab = health.health_page(report, NO_LINKS)
    usage_tab = usage.usage_page(report, NO_LINKS)
    tiles, cards = [*health_tab.tiles, *usage_tab.tiles], goal_cards(report, NO_LINKS)
    if has_figures(report):
        cards += [_by_day(report), _by_hour(report), *health_tab.cards, *usage_tab.cards]
        if report["has"]["verdicts"]:
            tiles.append(usage.cost_of_a_run_tile(report, NO_LINKS))
    else:
        cards += usage_tab.cards
        if report["pullRequests"]:
            cards.append(usage.pull_requests_card(report["pullRequests"]))
    if report["system"]["failedWrites"] and not any(c.key == "completeness" for c in cards):
        cards.append(health.completeness_card(report["system"], NO_LINKS))
    if (merges := report["quality"]) and merges["merged"] and report["has"]["verdicts"]:
        tiles += quality.quality_tiles(merges, NO_LINKS)
        cards.append(quality.reverts_card(report, merges, NO_LINKS))
    goals = [
        Banner("alert" if problem.tone == "error" else "warning", problem.text, problem.note or "")
        for problem in goal_problems(report, NO_LINKS)
    ]
    banners = [
        *all_sites_banners(sites),
        *silent_site_banners(sites, utc_now()),
        *usage_tab.banners,
    ]
    cards = [_truncate(card) for card in cards if not _is_chart(card)]
    cards.append(Card.of_notes("", *_closing_notes(report)))
    chosen = selection.heading(
        report["range"], report["timeZone"], selection.chosen_filters(report)
    )
    title = f"{chosen} Refreshed {report['refreshedAt']}."
    return Page("summary", title, "", tiles, cards, [*banners, *goals])


def _is_chart(card: Card) -> bool:
    """Whether the table of days replaces this card. The short chart of reviews is kept."""
    has_chart = any(isinstance(content, Chart) for content in card.contents)
    return card.key == "spend" or (has_chart and card.key != "reviews-per-pull-request")


def _truncate(card: Card) -> Card:
    table, *notes = card.contents
    if card.key not in _LONG_LISTS or not isinstance(table, Table) or len(table.rows) <= MAX_ROWS:
        return card
    caption = f"The top {MAX_ROWS} of {len(table.rows):,}; --json has all."
    shortened = replace(table, rows=table.rows[:MAX_ROWS], caption=caption)
    return replace(card, contents=[shortened, *notes])


def _by_day(report: Report) -> Card:
    lists = (report["usage"]["byDay"], report["system"]["byDay"], report["spendByDay"])
    rows = [
        (used["day"], used["runs"], shares, Cell(dollars(spent["dollars"]), note=caveat))
        for used, shares, spent in zip(*lists, strict=True)
        for caveat in [spend_caveat(0, 0, spent.get("withoutRun"))]
        if used["runs"] or spent["dollars"] or report["range"]["days"] <= MAX_EMPTY_DAYS
    ]
    return _periods_card(report, "Day", "By day", rows)


def _by_hour(report: Report) -> Card:
    hours = zip(report["usage"].get("byHour", []), report["system"].get("byHour", []), strict=True)
    rows = [
        (
            format_time(used["at"], report["timeZone"]),
            used["runs"],
            shares,
            Cell(dollars(used["dollars"])),
        )
        for used, shares in hours
        if used["runs"]
    ]
    return _periods_card(report, "Hour", "By hour, where there were runs", rows)


def _periods_card(
    report: Report, unit: str, title: str, periods: Sequence[tuple[str, int, Any, Cell]]
) -> Card:
    keys = [k for k in tiles_that_apply(report["has"]) if k in ("runSuccessRate", "warmStartShare")]
    rows: Rows = [
        [name, number(runs), *(percent(shares[key]["ratio"]) for key in keys), cost]
        for name, runs, shares, cost in periods
    ]
    table = Table([unit, "Runs", *(TILE_TITLES[key] for key in keys), "Cost"], rows)
    return Card(f"by-{unit.lower()}", title, "", [table])


def _closing_notes(report: Report) -> Iterator[str]:
    """Yield the options that would show more runs, and a summary of the data's state."""
    if report["available"] and not has_figures(report):
        yield "Choose among these with --agent, --from and --to."
    if latest := report["latestRange"]:
        yield f"The latest range that has runs: --from {latest['from']} --to {latest['to']}"
    if others := selection.other_agents(report):
        yield f"{others} `--agent all` shows every agent."
    if outside := selection.runs_outside_notice(report):
        yield f"{outside} `--from all` shows all time."
    if delivery := report.get("delivery"):
        states = ", ".join(f"{delivery[state]:,} {state}" for state in DELIVERY_STATES)
        yield f"Verdicts for GitHub: {delivery['owed']:,}; {states}."
    data = report["data"]
    yield f"{state_counts(data)} {number(data['quarantined'])} in quarantine."
