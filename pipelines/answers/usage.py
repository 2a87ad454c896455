"""The Usage tab."""

from collections.abc import Iterable, Mapping, Sequence

from pipelines.answers.breakdown import breakdown_card, by_choices, spend_chart_card
from pipelines.answers.charts import Datum, chart
from pipelines.answers.common import (
    Show,
    change,
    count_row,
    report_page,
    series_tone,
    without_gaps,
)
from pipelines.answers.links import Links
from pipelines.answers.periods import interval_choices, periods, unit_of
from pipelines.answers.rankings import in_order, ranking_card
from pipelines.answers.spend import spend_card, tokens_tile
from pipelines.answers.widgets import Card, Cell, Note, Page, Rows, Series, Table, Tile
from pipelines.core.text import counted
from pipelines.core.vocabulary import NOT_RECORDED, SURFACES
from pipelines.core.wording import dollars, duration, label, number, percent
from pipelines.report.order import Order
from pipelines.report.previous import headline_figures
from pipelines.report.run_list import LONGEST_MINUTE
from pipelines.report.shapes.previous import Figure
from pipelines.report.shapes.report import PullRequests, Report
from pipelines.report.shapes.usage import Queue, Rates, Stage, Times, Usage, UsageDay, UsageHour
from pipelines.report.wording import is_recorded, left_out, part_of, total_caveat

_SPARE_COLOURS = 7  # The first of the style sheet's series, which no surface has.
MOST_RUNS_FIRST, COSTLIEST_FIRST = Order("runs", True), Order("cost", True)


def usage_page(
    report: Report, links: Links, order: Order | None = None, labels: Sequence[str] = ()
) -> Page:
    usage, view, links = report["usage"], links, links.pinned_to(report["range"])
    has, actions = report["has"], interval_choices(report, view, "/metrics")
    surfaces = {entry["surface"]: entry for entry in usage["bySurface"]}
    requesters = {entry["requester"]: entry for entry in usage["byRequester"]}
    repositories = {entry["repository"]: entry for entry in usage["byRepository"]}
    models = {entry["model"]: entry for entry in usage["byModel"]}

    def shown(values: Iterable[str]) -> bool:
        return has["workspaces"] or is_recorded(values)

    def ranked(card: Card, own: Order = MOST_RUNS_FIRST) -> Card:
        return in_order(card, order, own, view)

    def ranking(dimension: str, entries: Mapping[str, Times | Rates]) -> Card | None:
        return ranked(ranking_card(dimension, entries, has, links)) if shown(entries) else None

    cards = [
        _runs_by_day(report, links, is_by_surface=shown(surfaces)),
        spend_chart_card(report, links, by_choices(report, labels, view, "/metrics")),
        (report["by"] != "agent" or len(report["breakdown"]) > 1)
        and ranked(breakdown_card(report, links)),
        usage["spendByModel"] and ranked(spend_card(report, links), COSTLIEST_FIRST),
        ranking("repository", repositories),
        ranking("model", models),
        usage["histogram"] and _histogram(usage, links),
        usage["queue"]["runs"] and _queue(usage["queue"], links),
        ranking("surface", surfaces),
        has["verdicts"] and _verdicts(usage, links),
        has["verdicts"] and _reviews_per_pull_request(usage, links),
        report["pullRequests"] and pull_requests_card(report["pullRequests"]),
        ranking("requester", requesters),
    ]
    shown_cards = without_gaps([card for card in cards if card])
    page = Page("usage", "Usage", "", _tiles(report, links), shown_cards, actions=actions)
    return report_page(page, report, links, "/metrics")


def _tiles(report: Report, links: Links) -> list[Tile]:
    figures, cost = headline_figures(report["usage"]), report["usage"]["cost"]
    everything, successes = links.runs(), links.runs(outcome="success")
    reviews = links.runs(verdict="any")
    usage = report["usage"]
    timed = part_of(sum(bar["runs"] for bar in usage["histogram"]), usage["runs"], "runs")
    of_successes = (
        part_of(usage["duration"]["runs"], usage["succeeded"], "successes") or "of a success"
    )

    def tile(
        key: Figure, title: str, show: Show, detail: str, href: str | None, up_is: str = "neutral"
    ) -> Tile:
        moved = change(report, key, is_share=False, up_is=up_is)
        return Tile(key, title, show(figures[key]), detail, href, moved)

    if report["has"]["verdicts"]:
        detail = left_out(cost["unpricedReviews"], "review") or "reviewers' cost, over verdicts"
        succeeded = "whatever the verdict"
        volume = tile("pullRequests", "Pull requests", number, "with a review", reviews)
        reviewers = links.runs(agents="reviewers")
        average = tile("dollarsPerReview", "Cost of a review", dollars, detail, reviewers, "worse")
    else:
        rate = report["system"]["tiles"]["runSuccessRate"]["ratio"]
        succeeded = "" if rate is None else f"{percent(rate)} of those that ran to an end"
        volume = tokens_tile(report["usage"]["spendByModel"], everything)
        average = cost_of_a_run_tile(report, links)
    return [
        tile("runs", "Runs", number, "of every outcome", everything),
        tile("succeeded", "Succeeded", number, succeeded, successes),
        tile("p50Ms", "Median duration", duration, of_successes, successes, "worse"),
        tile("p95Ms", "95th percentile", duration, of_successes, successes, "worse"),
        volume,
        tile("wallMs", "Total time", duration, timed or "of all runs", everything),
        tile(
            "dollars",
            "Cost",
            dollars,
            total_caveat(cost) or "of all runs",
            everything,
        ),
        average,
    ]


def cost_of_a_run_tile(report: Report, links: Links) -> Tile:
    cost, key = report["usage"]["cost"], "dollarsPerRun"
    detail = left_out(cost["unpricedRuns"], "run") or "on average"
    moved = change(report, "dollarsPerRun", is_share=False, up_is="worse")
    return Tile(key, "Cost of a run", dollars(cost["dollarsPerRun"]), detail, links.runs(), moved)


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
            detail=counted(entry["runs"], "run") if tones else "",
        )
        for period, entry in zip(periods(report, links), entries, strict=True)
    ]
    series = [Series(*pair) for pair in tones.items()] or [Series("Runs", "volume")]
    drawn = chart("columns", unit.title(), series, data, detail_heading="All" if tones else None)
    subtitle = (
        "By where they were asked for." if tones else f"By the {unit} in which they finished."
    )
    return Card("runs-by-day", f"Runs each {unit}", subtitle, [drawn], True)


def _queue(queue: Queue, links: Links) -> Card:
    def row(title: str, stage: Stage, order: str) -> list[Cell]:
        href = links.runs(queue="known", sort=order)
        return [Cell(title, href), *(Cell(duration(stage[k]), href) for k in ("p50Ms", "p95Ms"))]

    rows = [row("Queued", queue["queued"], "-queued"), row("Working", queue["worked"], "-duration")]
    subtitle = (
        f"From request to start, and from start to finish, of {counted(queue['runs'], 'run')}."
    )
    return Card("queue", "Queue time", subtitle, [Table(["", "Median", "95th"], rows)])


def _surface_tones(used: list[str], places: dict[str, int]) -> dict[str, str]:
    """A team's own words take colours that Switchboard's do not have. Empty when too few are."""
    own = sorted(set(used) - {*SURFACES, NOT_RECORDED}, key=places.__getitem__)
    if len(own) > _SPARE_COLOURS:
        return {}
    tones = {s: s for s in SURFACES} | {s: series_tone(places[s] % _SPARE_COLOURS) for s in own}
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
    return Card(
        "pull-requests", "Pull requests", subtitle, [Table(["In this range", "Number"], rows)]
    )


def _histogram(usage: Usage, links: Links) -> Card:
    runs = {entry["minute"]: entry["runs"] for entry in usage["histogram"]}
    data = [
        Datum(
            f"{minute} to {minute + 1} min" if minute < LONGEST_MINUTE else f"{minute} min or more",
            f"{minute}m{'+' * (minute == LONGEST_MINUTE)}",
            [runs.get(minute, 0)],
            links.runs(minute=minute),
        )
        for minute in range(LONGEST_MINUTE + 1)
    ]
    drawn = chart("columns", "Duration", [Series("Runs", "volume")], data)
    timed = part_of(sum(runs.values()), usage["runs"], "runs")
    subtitle = f"Runs of every outcome{timed and f', {timed}'}."
    return Card("histogram", "How long runs take", subtitle, [drawn])


def _verdicts(usage: Usage, links: Links) -> Card:
    verdicts, findings = usage["verdicts"], usage["findings"]
    by_verdict = [
        count_row(Cell(label(word), links.runs(verdict=word)), count, verdicts.values(), "volume")
        for word, count in verdicts.items()
    ]
    by_severity = [
        count_row(
            Cell(word.title(), links.runs(severity="any" if word == "total" else word)),
            count,
            findings.values(),
            "volume",
        )
        for word, count in findings.items()
    ]
    tables = [
        Table(["Verdict", "Reviews"], by_verdict),
        Table(["Severity", "Findings"], by_severity),
    ]
    return Card("verdicts", "Verdicts and findings", "Branch reviews count too.", tables)


def _reviews_per_pull_request(usage: Usage, links: Links) -> Card:
    entries = usage["reviewsPerPullRequest"]
    data = [
        Datum(
            counted(entry["reviews"], "review"),
            str(entry["reviews"]),
            [entry["pullRequests"]],
            links.runs(reviewsEach=entry["reviews"]),
        )
        for entry in entries or []
    ]
    missing = "No data: sampled rows cannot say." if entries is None else "No data in this range."
    drawn = chart("columns", "Reviews", [Series("Pull requests", "volume")], data)
    return Card(
        "reviews-per-pull-request",
        "Reviews per pull request",
        "Pull requests, by how often they were reviewed in the range.",
        [drawn if data else Note(missing)],
    )
