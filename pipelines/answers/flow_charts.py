"""One project's series: charts on the Flow tab, and one table in the terminal."""

from collections.abc import Sequence
from dataclasses import replace

from pipelines.answers.charts import chart, short_day
from pipelines.answers.links import Links
from pipelines.answers.widgets import Card, Cell, Choices, Content, Datum, Note, Page, Series, Table
from pipelines.core.json import Json
from pipelines.core.text import pluralize
from pipelines.core.wording import format_time, hours, percent
from pipelines.core.zones import UTC_ZONE
from pipelines.flow.vocabulary import CATEGORIES

STATISTICS = {"p50Hours": "Median", "p90Hours": "90th percentile", "averageHours": "Average"}
# The first point only opens the window; drawn, it would read as a day when nothing moved.
_BUCKETS = slice(1, None)
# Each category's tone, from the bottom up.
_BANDS = {
    "cancelled": "cancellation",
    "done": "success",
    "blocked": "held",
    "in_progress": "volume",
    "todo": "todo",
}


def project_cards(flow: Json, name: str, statistic: str, links: Links) -> list[Card]:
    zone = links.zone
    series = [Series(CATEGORIES[band], tone) for band, tone in _BANDS.items()]
    bands = chart("columns", "At", series, _data(flow["cumulativeFlow"], zone, *_BANDS))
    subtitle = f"The tasks now in the project, {_window(flow, zone)}."
    return [
        Card("cumulative-flow", f"Cumulative flow: {name}", subtitle, [bands], is_wide=True),
        *_review(flow["reviewQueue"], zone),
        *_rework(flow["rework"], zone),
        _throughput(flow["throughput"], flow["window"]["interval"], zone),
        _cycle_time(flow, statistic, links),
    ]


def series_page(flow: Json) -> Page:
    """One table stands for the charts, and the cycle time has every statistic."""
    series = (
        flow["cumulativeFlow"],
        flow["reviewQueue"],
        flow["throughput"],
        flow["rework"]["points"],
    )
    days = [
        [bands["date"], *map(str, counts), percent(rework["rate"])]
        for bands, review, done, rework in zip(*series, strict=True)
        for counts in [(*map(bands.get, CATEGORIES), review["depth"], done["completions"])]
    ]
    classes = [
        [entry["agentClass"], str(entry["taskCount"]), *(hours(entry[key]) for key in STATISTICS)]
        for entry in flow["cycleTimeByAgentClass"]
    ]
    by_day = Table(["Day", *CATEGORIES.values(), "In review", "Completed", "Rework rate"], days)
    by_class = Table(["Class", "Tasks", *STATISTICS.values()], classes)
    cycle_time = Card("cycle-time", "Cycle time", "", [by_class, *_unmeasured(flow)])
    title = f"{flow['projectId']}: {_window(flow, UTC_ZONE)}"
    return Page("flow", title, cards=[Card("series", "", "", [by_day]), cycle_time])


def _window(flow: Json, zone: str) -> str:
    return " to ".join(format_time(flow["window"][end], zone) for end in ("from", "to"))


def _review(points: Sequence[Json], zone: str) -> list[Card]:
    depth = chart("columns", "At", [Series("In review", "waiting")], _data(points, zone, "depth"))
    lines = [Series("Oldest", "waiting-longest"), Series("Average", "waiting")]
    ages = _data(points, zone, "maxAgeHours", "averageAgeHours")
    age = chart("line", "At", lines, ages, hours, top=4)
    return [
        Card("review-depth", "Review depth", "Tasks in an approval-ready status.", [depth]),
        Card("review-age", "Review age", "How long those tasks had been in review.", [age]),
    ]


def _rework(rework: Json, zone: str) -> list[Card]:
    points, totals = rework["points"][_BUCKETS], rework["summary"]
    counts, rates = _data(points, zone, "reworkEvents"), _data(points, zone, "rate")
    transitions = (pluralize(point["totalTransitions"], "transition") for point in points)
    counts = [replace(one, detail=of) for one, of in zip(counts, transitions, strict=True)]
    events = chart("columns", "Up to", [Series("Rework", "rework")], counts, detail_heading="Of")
    rate = chart("line", "Up to", [Series("Rework rate", "rework")], rates, percent)
    reworked = (
        f"Reopens, rejections and reverts: {totals['reworkEvents']:,},"
        f" in {pluralize(totals['reworkedTaskCount'], 'task')}."
    )
    overall = f"Rework per transition: {percent(totals['rate'])}. Reverts can take it past 100%."
    return [
        Card("rework", "Rework", reworked, [events]),
        Card("rework-rate", "Rework rate", overall, [rate]),
    ]


def _throughput(points: Sequence[Json], interval: str, zone: str) -> Card:
    data = _data(points[_BUCKETS], zone, "completions")
    completed = chart("columns", "Up to", [Series("Completed", "success")], data)
    total = sum(point["completions"] for point in points)
    subtitle = f"Completions in each {interval}: {total:,} in all."
    return Card("throughput", "Throughput", subtitle, [completed])


def _cycle_time(flow: Json, statistic: str, links: Links) -> Card:
    classes = flow["cycleTimeByAgentClass"]
    drawn = (one for entry in classes for one in entry.get("sampleHours", [entry[statistic]]))
    longest = max(drawn, default=0) or 1

    def bar_or_points(entry: Json) -> Cell:
        points = [(one / longest, hours(one)) for one in entry.get("sampleHours", [])]
        share = 0 if points else entry[statistic] / longest
        return Cell(hours(entry[statistic]), tone="volume", share=share, room=8, points=points)

    # The fragment keeps this card in view when the page is loaded again.
    options = [
        (title, f"{links.to('/flow', statistic=key)}#cycle-time", key == statistic)
        for key, title in STATISTICS.items()
    ]
    rows = [
        [
            Cell(entry["agentClass"], note=pluralize(entry["taskCount"], "task")),
            bar_or_points(entry),
        ]
        for entry in classes
    ]
    empty = "No task was started and then completed in this window."
    table = Table(["Class", STATISTICS[statistic]], rows, empty=empty)
    subtitle = "From first start to last completion. Under ten tasks, each is a point."
    contents: list[Content] = [Choices("Statistic", options), table, *_unmeasured(flow)]
    return Card("cycle-time", "Cycle time", subtitle, contents)


def _unmeasured(flow: Json) -> list[Note]:
    count = flow["unmeasuredCompletions"]
    return (
        [Note(f"Left out: {pluralize(count, 'completion')} with no known start.")] if count else []
    )


def _data(points: Sequence[Json], zone: str, *keys: str) -> list[Datum]:
    timed = ((format_time(point["at"], zone), point) for point in points)
    return [Datum(at, short_day(at), [point[key] for key in keys]) for at, point in timed]
