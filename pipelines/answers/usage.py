"""The Usage tab: how many runs there were, how long they took and what they cost."""

from collections.abc import Sequence

from pipelines.answers import cells, spend
from pipelines.answers.breakdown import breakdown_card, ranking_card, sorted_card
from pipelines.answers.cells import bars_table, headline_tile
from pipelines.answers.charts import chart
from pipelines.answers.links import Links
from pipelines.answers.periods import interval_choices, periods, unit_of
from pipelines.answers.report_page import report_page
from pipelines.answers.widgets import (
    Card,
    Cell,
    Datum,
    Note,
    Page,
    Rows,
    Series,
    Table,
    Tile,
    drop_empty,
)
from pipelines.core.text import pluralize
from pipelines.core.vocabulary import NOT_RECORDED, SURFACES
from pipelines.core.wording import coverage_note, duration, label, number, percent, unpriced_note
from pipelines.report.quality import PullRequests
from pipelines.report.run_list import MAX_MINUTE, Order
from pipelines.report.shapes.report import Report
from pipelines.report.usage import Queue, Stage, Usage, UsageDay, UsageHour

_SPARE_COLOURS = 7  # The first series colours, which no built-in surface uses.
MOST_RUNS_FIRST, COSTLIEST_FIRST = Order("runs", True), Order("cost", True)


def usage_page(
    report: Report, links: Links, order: Order | None = None, labels: Sequence[str] = ()
) -> Page:
    usage = report["usage"]
    features = report["has"]
    view = links
    links = links.pinned_to(report["range"])

    def sort(card: Card, default_order: Order = MOST_RUNS_FIRST) -> Card:
        return sorted_card(card, order, default_order, view)

    rankings = {
        dimension: sort(ranking_card(dimension, entries, features, links))
        for dimension, entries in cells.dimension_entries(report).items()
        if features["workspaces"] or cells.is_recorded(entries)
    }
    has_breakdown = report["by"] != "agent" or len(report["breakdown"]) > 1
    cards: list[Card] = drop_empty(
        _runs_by_day(report, links, is_by_surface="surface" in rankings),
        spend.spend_chart_card(report, view, "/metrics", labels),
        has_breakdown and sort(breakdown_card(report, links)),
        bool(usage["spendByModel"]) and sort(spend.spend_card(report, links), COSTLIEST_FIRST),
        rankings.get("repository"),
        rankings.get("model"),
        bool(usage["histogram"]) and _histogram_card(usage, links),
        bool(usage["queue"]["runs"]) and _queue_card(usage["queue"], links),
        rankings.get("surface"),
        features["verdicts"] and _verdicts_card(usage, links),
        features["verdicts"] and _reviews_per_pull_request(usage, links),
        pull_requests_card(report["pullRequests"]) if report["pullRequests"] else None,
        rankings.get("requester"),
    )
    tiles, actions = _tiles(report, links), interval_choices(report, view, "/metrics")
    page = Page("usage", "Usage", "", tiles, cells.fill_card_rows(cards), actions=actions)
    return report_page(page, report, links, "/metrics")


def _tiles(report: Report, links: Links) -> list[Tile]:
    usage, everything, successes = report["usage"], links.runs(), links.runs(outcome="success")
    timed = coverage_note(sum(bar["runs"] for bar in usage["histogram"]), usage["runs"], "runs")
    timed_successes = coverage_note(usage["duration"]["runs"], usage["succeeded"], "successes")
    cost = usage["cost"]
    if report["has"]["verdicts"]:
        detail = unpriced_note(cost["unpricedReviews"], "review") or "reviewers' cost per verdict"
        succeeded = "whatever the verdict"
        volume = headline_tile(report, "pullRequests", "with a review", links.runs(verdict="any"))
        average = headline_tile(report, "dollarsPerReview", detail, links.runs(agents="reviewers"))
    else:
        rate = report["system"]["tiles"]["runSuccessRate"]["ratio"]
        succeeded = "" if rate is None else f"{percent(rate)} of those that ran to an end"
        volume = spend.tokens_tile(usage, everything)
        average = cost_of_a_run_tile(report, links)
    return [
        headline_tile(report, "runs", "of every outcome", everything),
        headline_tile(report, "succeeded", succeeded, successes),
        headline_tile(report, "p50Ms", timed_successes or "of a success", successes),
        headline_tile(report, "p95Ms", timed_successes or "of a success", successes),
        volume,
        headline_tile(report, "wallMs", timed or "of all runs", everything),
        headline_tile(report, "dollars", spend.total_caveat(cost) or "of all runs", everything),
        average,
    ]


def cost_of_a_run_tile(report: Report, links: Links) -> Tile:
    detail = unpriced_note(report["usage"]["cost"]["unpricedRuns"], "run") or "on average"
    return headline_tile(report, "dollarsPerRun", detail, links.runs())


def _runs_by_day(report: Report, links: Links, *, is_by_surface: bool) -> Card:
    used = [entry["surface"] for entry in report["usage"]["bySurface"] if entry["runs"]]
    tones = _surface_tones(used, report["valueOrder"]["surface"]) if is_by_surface else {}
    usage, unit = report["usage"], unit_of(report)
    entries: Sequence[UsageDay | UsageHour] = (
        usage["byHour"] if "byHour" in usage else usage["byDay"]
    )
    data = [
        period.datum(
            [entry["bySurface"].get(surface, 0) for surface in tones] or [entry["runs"]],
            "noRuns",
            href=period.links.runs(),
            hrefs=[period.links.runs(surface=surface) for surface in tones],
            detail=pluralize(entry["runs"], "run") if tones else "",
        )
        for period, entry in zip(periods(report, links), entries, strict=True)
    ]
    series = [Series(*pair) for pair in tones.items()] or [Series("Runs", "volume")]
    usage_chart = chart(
        "columns", unit.title(), series, data, detail_heading="All" if tones else None
    )
    subtitle = (
        "By surface: where each run was requested."
        if tones
        else f"By the {unit} in which they finished."
    )
    return Card("runs-by-day", f"Runs each {unit}", subtitle, [usage_chart], True)


def _queue_card(queue: Queue, links: Links) -> Card:
    def row(title: str, stage: Stage, order: str) -> list[Cell]:
        href = links.runs(queue="known", sort=order)
        return [Cell(title, href), *(Cell(duration(stage[k]), href) for k in ("p50Ms", "p95Ms"))]

    rows = [row("Queued", queue["queued"], "-queued"), row("Working", queue["worked"], "-duration")]
    subtitle = (
        f"From request to start, and from start to finish, of {pluralize(queue['runs'], 'run')}."
    )
    return Card("queue", "Queue time", subtitle, [Table(["", "Median", "95th"], rows)])


def _surface_tones(used: list[str], positions: dict[str, int]) -> dict[str, str]:
    """Map each surface to a colour, or return {} if there are too many custom surfaces."""
    custom = sorted(set(used) - {*SURFACES, NOT_RECORDED}, key=positions.__getitem__)
    if len(custom) > _SPARE_COLOURS:
        return {}
    tones = {s: s for s in SURFACES} | {
        s: cells.series_tone(positions[s] % _SPARE_COLOURS) for s in custom
    }
    return {s: colour for s, colour in {**tones, NOT_RECORDED: "unknown"}.items() if s in used}


def pull_requests_card(counts: PullRequests) -> Card:
    rows: Rows = [
        ["Opened", number(counts["opened"])],
        ["Merged", number(counts["merged"])],
        ["Closed unmerged", number(counts["closedUnmerged"])],
    ]
    subtitle = (
        f"From GitHub, whatever the agent: {number(counts['loaded'])} are loaded,"
        f" of which {number(counts['loadedMerged'])} were merged."
    )
    table = Table(["In this range", "Number"], rows)
    return Card("pull-requests", "Pull requests", subtitle, [table])


def _histogram_card(usage: Usage, links: Links) -> Card:
    runs = {entry["minute"]: entry["runs"] for entry in usage["histogram"]}
    data = [
        Datum(
            f"{minute} to {minute + 1} min" if minute < MAX_MINUTE else f"{minute} min or more",
            f"{minute}m{'+' * (minute == MAX_MINUTE)}",
            [runs.get(minute, 0)],
            links.runs(minute=minute),
        )
        for minute in range(MAX_MINUTE + 1)
    ]
    usage_chart = chart("columns", "Duration", [Series("Runs", "volume")], data)
    timed = coverage_note(sum(runs.values()), usage["runs"], "runs")
    subtitle = f"Runs of every outcome{timed and f', {timed}'}."
    return Card("histogram", "How long runs take", subtitle, [usage_chart])


def _verdicts_card(usage: Usage, links: Links) -> Card:
    verdicts = [
        (Cell(label(name), links.runs(verdict=name)), count, "volume")
        for name, count in usage["verdicts"].items()
    ]
    findings = [
        (Cell(name.title(), links.runs(severity="any" if name == "total" else name)), n, "volume")
        for name, n in usage["findings"].items()
    ]
    tables = [
        bars_table(["Verdict", "Reviews"], verdicts),
        bars_table(["Severity", "Findings"], findings),
    ]
    return Card(
        "verdicts",
        "Verdicts and findings",
        "Reviews of a branch without a pull request count too.",
        tables,
    )


def _reviews_per_pull_request(usage: Usage, links: Links) -> Card:
    entries = usage["reviewsPerPullRequest"]
    data = [
        Datum(pluralize(times, "review"), str(times), [count], links.runs(reviewsEach=times))
        for times, count in ((entry["reviews"], entry["pullRequests"]) for entry in entries or [])
    ]
    missing = (
        "No data: sampled rows do not show this." if entries is None else "No data in this range."
    )
    usage_chart = chart("columns", "Reviews", [Series("Pull requests", "volume")], data)
    subtitle = "Pull requests, by how often they were reviewed in the range."
    content = usage_chart if data else Note(missing)
    return Card("reviews-per-pull-request", "Reviews per pull request", subtitle, [content])
