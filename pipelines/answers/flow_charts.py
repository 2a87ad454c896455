"""One project's progress over time: charts on the Flow tab, and a table in the terminal."""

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
# The first point only marks the window's start, and would look like an idle day.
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
    bands = chart("columns", "At", series, _chart_data(flow["cumulativeFlow"], zone, *_BANDS))
    subtitle = f"The tasks now in the project, {_window_text(flow, zone)}."
    return [
        Card("cumulative-flow", f"Cumulative flow: {name}", subtitle, [bands], is_wide=True),
        *_review_cards(flow["reviewQueue"], zone),
        *_rework_cards(flow["rework"], zone),
        _throughput_card(flow["throughput"], flow["window"]["interval"], zone),
        _cycle_time_card(flow, statistic, links),
    ]


def series_page(flow: Json) -> Page:
    """Build the terminal's version: one table for the charts, and every cycle time statistic."""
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
    cycle_time = Card("cycle-time", "Cycle time", "", [by_class, *_unmeasured_notes(flow)])
    title = f"{flow['projectId']}: {_window_text(flow, UTC_ZONE)}"
    return Page("flow", title, cards=[Card("series", "", "", [by_day]), cycle_time])


def _window_text(flow: Json, zone: str) -> str:
    return " to ".join(format_time(flow["window"][end], zone) for end in ("from", "to"))


def _review_cards(points: Sequence[Json], zone: str) -> list[Card]:
    depth = chart(
        "columns", "At", [Series("In review", "waiting")], _chart_data(points, zone, "depth")
    )
    lines = [Series("Oldest", "waiting-longest"), Series("Average", "waiting")]
    ages = _chart_data(points, zone, "maxAgeHours", "averageAgeHours")
    age = chart("line", "At", lines, ages, hours, top=4)
    return [
        Card("review-depth", "Review depth", "How many tasks were waiting for review.", [depth]),
        Card("review-age", "Review age", "How long those tasks had been in review.", [age]),
    ]


def _rework_cards(rework: Json, zone: str) -> list[Card]:
    points, totals = rework["points"][_BUCKETS], rework["summary"]
    counts, rates = _chart_data(points, zone, "reworkEvents"), _chart_data(points, zone, "rate")
    transitions = (pluralize(point["totalTransitions"], "transition") for point in points)
    counts = [
        replace(datum, detail=detail) for datum, detail in zip(counts, transitions, strict=True)
    ]
    events = chart("columns", "Up to", [Series("Rework", "rework")], counts, detail_heading="Of")
    rate = chart("line", "Up to", [Series("Rework rate", "rework")], rates, percent)
    reworked = (
        f"Reopens, rejections and reverts: {totals['reworkEvents']:,},"
        f" in {pluralize(totals['reworkedTaskCount'], 'task')}."
    )
    overall = f"Rework per status change: {percent(totals['rate'])}. Reverts can take it past 100%."
    return [
        Card("rework", "Rework", reworked, [events]),
        Card("rework-rate", "Rework rate", overall, [rate]),
    ]


def _throughput_card(points: Sequence[Json], interval: str, zone: str) -> Card:
    data = _chart_data(points[_BUCKETS], zone, "completions")
    completed = chart("columns", "Up to", [Series("Completed", "success")], data)
    total = sum(point["completions"] for point in points)
    subtitle = f"Completions in each {interval}: {total:,} in all."
    return Card("throughput", "Throughput", subtitle, [completed])


def _cycle_time_card(flow: Json, statistic: str, links: Links) -> Card:
    classes = flow["cycleTimeByAgentClass"]
    samples = (
        sample for entry in classes for sample in entry.get("sampleHours", [entry[statistic]])
    )
    longest = max(samples, default=0) or 1

    def bar_or_points(entry: Json) -> Cell:
        points = [(sample / longest, hours(sample)) for sample in entry.get("sampleHours", [])]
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
    subtitle = "From first start to last completion. With under ten tasks, each is a dot."
    contents: list[Content] = [Choices("Statistic", options), table, *_unmeasured_notes(flow)]
    return Card("cycle-time", "Cycle time", subtitle, contents)


def _unmeasured_notes(flow: Json) -> list[Note]:
    count = flow["unmeasuredCompletions"]
    return (
        [Note(f"Left out: {pluralize(count, 'completion')} with no known start.")] if count else []
    )


def _chart_data(points: Sequence[Json], zone: str, *keys: str) -> list[Datum]:
    timed = ((format_time(point["at"], zone), point) for point in points)
    return [Datum(at, short_day(at), [point[key] for key in keys]) for at, point in timed]
