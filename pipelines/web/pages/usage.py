"""The Usage tab."""

from pipelines.report.figures import Json
from pipelines.report.previous import headline_figures
from pipelines.report.wording import dollars, duration, label, number, percent
from pipelines.runs.vocabulary import NOT_RECORDED, SURFACES
from pipelines.text import counted
from pipelines.web.charts import Datum, chart
from pipelines.web.links import Links
from pipelines.web.pages.alerts import alert_mark
from pipelines.web.pages.common import bar, change, day_datum, named, report_page, tone
from pipelines.web.widgets import Card, Cell, Note, Page, Rows, Series, Table, Tile

LONGEST_MINUTE = 30
ROWS_UNFOLDED = 8


def usage_page(report: Json, links: Links) -> Page:
    usage, links = report["usage"], links.pinned_to(report)
    cards = [
        _runs_by_day(report, links),
        _breakdown(usage, "repository", "Repositories", links),
        _breakdown(usage, "model", "Models", links),
        _histogram(usage, links),
        _surfaces(usage, links),
        _verdicts(usage, links),
        _reviews_per_pull_request(usage, links),
        _requesters(usage, links),
    ]
    return report_page(Page("usage", "Usage", "", _tiles(report, links), cards), report, links)


def _tiles(report: Json, links: Links) -> list[Tile]:
    figures, cost = headline_figures(report["usage"]), report["usage"]["cost"]
    everything, successes = links.runs(), links.runs(outcome="success")
    reviews = links.runs(verdict="any")
    unpriced = f"{counted(cost['unpricedTokens'], 'token')} unpriced"
    return [
        Tile(
            key,
            title,
            show(figures[key]),
            detail,
            href,
            change(report, key, is_share=False, up_is=up_is),
        )
        for key, title, show, detail, href, up_is in (
            ("runs", "Runs", number, "of every outcome", everything, "neutral"),
            ("succeeded", "Succeeded", number, "whatever the verdict", successes, "neutral"),
            ("p50Ms", "Median duration", duration, "of a success", successes, "worse"),
            ("p95Ms", "95th percentile", duration, "of a success", successes, "worse"),
            ("pullRequests", "Pull requests", number, "with a review", reviews, "neutral"),
            ("wallMs", "Total time", duration, "of all runs", everything, "neutral"),
            ("dollars", "Cost", dollars, unpriced, everything, "neutral"),
            (
                "dollarsPerReview",
                "Cost of a review",
                dollars,
                "all cost, over verdicts",
                reviews,
                "worse",
            ),
        )
    ]


def _runs_by_day(report: Json, links: Links) -> Card:
    used = {entry["surface"] for entry in report["usage"]["bySurface"]}
    surfaces = [surface for surface in (*SURFACES, NOT_RECORDED) if surface in used]
    data = [
        day_datum(
            report,
            entry["day"],
            [entry["bySurface"].get(surface, 0) for surface in surfaces],
            href=links.day(entry["day"]),
            hrefs=[links.day(entry["day"], surface=surface) for surface in surfaces],
            detail=counted(entry["runs"], "run"),
            alert=alert_mark(report, entry["day"], "noRuns"),
        )
        for entry in report["usage"]["byDay"]
    ]
    series = [Series(surface, tone(surface)) for surface in surfaces]
    drawn = chart("columns", "Day", series, data, detail_heading="All")
    return Card("runs-by-day", "Runs each day", "By where they were asked for.", [drawn], True)


def _breakdown(usage: Json, key: str, title: str, links: Links) -> Card:
    entries = usage[f"by{key.title()}"]
    rows: Rows = [
        [
            named(entry, key, links.runs(**{key: entry[key]})),
            bar(entry["runs"], [entries[0]["runs"]], "volume"),
            percent(entry["runSuccessRate"]["ratio"]),
            percent(entry["warmStartShare"]["ratio"]),
            _spend(entry["cost"], shows_unpriced=key == "model"),
        ]
        for entry in entries
    ]
    headers = [key.title(), "Runs", "Success", "Warm", "Cost"]
    subtitle = "Run success rate, warm-start share and cost."
    return Card(f"by-{key}", title, subtitle, [Table(headers, rows, fold_after=ROWS_UNFOLDED)])


def _spend(cost: Json, *, shows_unpriced: bool) -> Cell:
    """A price is missing for a model, so that is where its tokens are shown."""
    tokens = cost["unpricedTokens"] if shows_unpriced else 0
    note = f"{counted(tokens, 'token')} unpriced" if tokens else None
    return Cell(dollars(cost["dollars"]), note=note)


def _histogram(usage: Json, links: Links) -> Card:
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
    return Card("histogram", "How long runs take", "Runs of every outcome.", [drawn])


def _surfaces(usage: Json, links: Links) -> Card:
    rows: Rows = [
        [
            Cell(entry["surface"], links.runs(surface=entry["surface"])),
            bar(entry["runs"], [usage["bySurface"][0]["runs"]], tone(entry["surface"])),
            number(entry["durationRuns"]),
            duration(entry["p50Ms"]),
            duration(entry["p95Ms"]),
        ]
        for entry in usage["bySurface"]
    ]
    table = Table(["Surface", "Runs", "Succeeded", "Median", "95th"], rows)
    return Card("by-surface", "Surfaces", "Durations are those of successes.", [table])


def _requesters(usage: Json, links: Links) -> Card:
    rows: Rows = [
        [
            named(entry, "requester", links.runs(requester=entry["requester"])),
            bar(entry["runs"], [usage["byRequester"][0]["runs"]], "volume"),
            number(entry["succeeded"]),
            *(duration(entry[key]) for key in ("wallMs", "p50Ms", "p95Ms")),
        ]
        for entry in usage["byRequester"]
    ]
    headers = ["Requester", "Runs", "Succeeded", "Total time", "Median", "95th"]
    table = Table(headers, rows, fold_after=ROWS_UNFOLDED, stacks=True)
    return Card("by-requester", "Requesters", "Durations are those of successes.", [table], True)


def _verdicts(usage: Json, links: Links) -> Card:
    verdicts, findings = usage["verdicts"], usage["findings"]
    by_verdict = [
        [Cell(label(word), links.runs(verdict=word)), bar(count, list(verdicts.values()), "volume")]
        for word, count in verdicts.items()
    ]
    by_severity = [
        [
            Cell(word.title(), links.runs(severity="any" if word == "total" else word)),
            bar(count, list(findings.values()), "volume"),
        ]
        for word, count in findings.items()
    ]
    tables = [
        Table(["Verdict", "Reviews"], by_verdict),
        Table(["Severity", "Findings"], by_severity),
    ]
    return Card("verdicts", "Verdicts and findings", "Branch reviews count too.", tables)


def _reviews_per_pull_request(usage: Json, links: Links) -> Card:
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
