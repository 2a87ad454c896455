"""The subtitle and banners that the report's tabs share, and the card for an empty range."""

from dataclasses import replace
from datetime import date, timedelta

from pipelines.answers import selection
from pipelines.answers.alerts import alert_banners
from pipelines.answers.links import Links
from pipelines.answers.widgets import Banner, Card, Cell, Choices, Columns, Page, Table
from pipelines.core.wording import format_time, number
from pipelines.report.scope import ALL_TIME
from pipelines.report.shapes.report import AgentHistory, Report
from pipelines.report.sites import shared_runs_notice

_ALL_TIME = {"from": ALL_TIME, "to": None, "interval": None}


def has_figures(report: Report) -> bool:
    """Whether the range has runs, verdicts or spend. A verdict can exist without its run."""
    usage = report["usage"]
    return bool(usage["runs"] or any(usage["verdicts"].values()) or "withoutRun" in usage["cost"])


def report_page(page: Page, report: Report, links: Links, path: str) -> Page:
    subtitle = selection.range_in_words(report["range"], report["timeZone"])
    banners = selection.suggestion_banners(report["unknownFilters"], links, path)
    if shared := shared_runs_notice(report.get("sharedRuns")):
        banners.append(Banner("warning", shared))
    banners += alert_banners(report, links)
    if not has_figures(report):
        return Page(
            page.key, page.title, subtitle, (), [_no_runs_card(report, links, path)], banners
        )
    if (interval := report["maxSampleInterval"]) != 1:
        text = f"Some rows are samples that represent up to {interval:,} runs each,"
        banners.append(Banner("info", "Sampled rows.", f"{text} so these figures are estimates."))
    wider = [
        (selection.other_agents(report), "Show all", links.to(path, agent="*")),
        (selection.runs_outside_notice(report), "Show all time", links.to(path, **_ALL_TIME)),
    ]
    offers = [Choices.single(to, f"{why} {to}", href) for why, to, href in wider if why and href]
    subtitle += f" {_previous_period_text(report)}"
    return replace(page, subtitle=subtitle, banners=banners, actions=[*page.actions, *offers])


def _previous_period_text(report: Report) -> str:
    before = report["previous"]
    start = before["range"]["from"]
    if "beforeHistory" in before["withheld"].values():
        return (
            f"No changes are shown: the period before starts on {start},"
            f" and the history only on {before['historyFrom']}."
        )
    if before["isCutShort"]:
        until = format_time(before["range"]["until"], report["timeZone"])
        return f"Changes are against equal elapsed time: {start} to {until}."
    return f"Changes are against {start} to {before['range']['to']}."


def _no_runs_card(report: Report, links: Links, tab: str) -> Card:
    if not report["available"]:
        advice = (
            "Run `closeout refresh FILE`, or put files in the inbox and run `closeout refresh`."
        )
        return Card.of_notes("No runs yet", advice)
    columns: Columns[AgentHistory] = {
        "Agent": lambda entry: _agent_link(report, entry, links, tab),
        "From": lambda entry: entry["from"],
        "To": lambda entry: entry["to"],
        "Runs": lambda entry: number(entry["runs"]),
    }
    contents: list[Choices | Table] = [Table.of(report["available"], columns, text_columns=3)]
    if latest := report["latestRange"]:
        text = f"Show the latest range that has runs: {latest['from']} to {latest['to']}"
        all_time = ("Show all time", links.to(tab, **_ALL_TIME), False)
        contents.insert(
            0, Choices("Latest runs", [(text, links.to(tab, **latest), True), all_time])
        )
    return Card("empty", "No runs match", "These agents and days have runs.", contents, True)


def _agent_link(report: Report, entry: AgentHistory, links: Links, tab: str) -> Cell:
    """Link to this tab for the agent's latest runs, keeping the filters if any run matches."""
    agent = entry["agent"]
    if latest := report["latestRangeByAgent"].get(agent):
        return Cell(agent, links.to(tab, agent=agent, **latest))
    last = max(min(entry["to"], report["refreshedAt"][:10]), entry["from"])
    first = date.fromisoformat(last) - timedelta(report["range"]["days"] - 1)
    unfiltered = replace(links, carried={"from": str(first), "to": last})
    href = unfiltered.to(tab, agent=agent, tz=links.carried.get("tz"))
    return Cell(agent, href, "only without these filters")
