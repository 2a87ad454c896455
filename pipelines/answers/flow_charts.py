"""One project's charts on the Flow tab."""

from collections.abc import Callable, Sequence

from pipelines.answers.charts import Datum, chart
from pipelines.answers.common import short_day
from pipelines.answers.links import Links
from pipelines.answers.widgets import Card, Cell, Choices, Note, Series, Table
from pipelines.core.json import Json
from pipelines.core.text import counted
from pipelines.core.wording import moment, percent
from pipelines.flow import wording
from pipelines.flow.vocabulary import CATEGORIES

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
    return [
        _cumulative_flow(flow, name, zone),
        *_review(flow["reviewQueue"], zone),
        *_rework(flow["rework"], zone),
        _throughput(flow["throughput"], flow["window"]["interval"], zone),
        _cycle_time(flow, statistic, links),
    ]


def _cumulative_flow(flow: Json, name: str, zone: str) -> Card:
    window = flow["window"]
    series = [Series(CATEGORIES[band], tone) for band, tone in _BANDS.items()]
    bands = chart("columns", "At", series, _data(flow["cumulativeFlow"], zone, *_BANDS))
    start, end = moment(window["from"], zone), moment(window["to"], zone)
    subtitle = f"The tasks now in the project, {start} to {end}."
    return Card("cumulative-flow", f"Cumulative flow: {name}", subtitle, [bands], is_wide=True)


def _review(points: Sequence[Json], zone: str) -> list[Card]:
    depth = chart("columns", "At", [Series("In review", "waiting")], _data(points, zone, "depth"))
    age = chart(
        "line",
        "At",
        [Series("Oldest", "waiting-longest"), Series("Average", "waiting")],
        _data(points, zone, "maxAgeHours", "averageAgeHours"),
        show=wording.hours,
        show_axis="{:,g}h".format,
        top=4,
    )
    return [
        Card("review-depth", "Review depth", "Tasks in an approval-ready status.", [depth]),
        Card("review-age", "Review age", "How long those tasks had been in review.", [age]),
    ]


def _rework(rework: Json, zone: str) -> list[Card]:
    points, totals = _buckets(rework["points"]), rework["summary"]
    events = chart(
        "columns",
        "Up to",
        [Series("Rework", "rework")],
        _data(
            points,
            zone,
            "reworkEvents",
            detail=lambda p: counted(p["totalTransitions"], "transition"),
        ),
        detail_heading="Of",
    )
    rate = chart(
        "line",
        "Up to",
        [Series("Rework rate", "rework")],
        _data(points, zone, "rate"),
        show=percent,
        show_axis="{:.0%}".format,
    )
    reworked = (
        f"Reopens, rejections and reverts: {totals['reworkEvents']:,},"
        f" in {counted(totals['reworkedTaskCount'], 'task')}."
    )
    overall = f"Rework per transition: {percent(totals['rate'])}. Reverts can take it past 100%."
    return [
        Card("rework", "Rework", reworked, [events]),
        Card("rework-rate", "Rework rate", overall, [rate]),
    ]


def _throughput(points: Sequence[Json], interval: str, zone: str) -> Card:
    data = _data(_buckets(points), zone, "completions")
    completed = chart("columns", "Up to", [Series("Completed", "success")], data)
    total = sum(point["completions"] for point in points)
    subtitle = f"Completions in each {interval}: {total:,} in all."
    return Card("throughput", "Throughput", subtitle, [completed])


def _cycle_time(flow: Json, statistic: str, links: Links) -> Card:
    classes = flow["cycleTimeByAgentClass"]
    drawn = (hours for entry in classes for hours in entry.get("sampleHours", [entry[statistic]]))
    longest = max(drawn, default=0) or 1

    def bar_or_points(entry: Json) -> Cell:
        points = [(hours / longest, wording.hours(hours)) for hours in entry.get("sampleHours", [])]
        share = 0 if points else entry[statistic] / longest
        text = wording.hours(entry[statistic])
        return Cell(text, tone="volume", share=share, room=8, points=points)

    # The fragment keeps this card in view when the page is loaded again.
    options = [
        (title, f"{links.to('/flow', statistic=key)}#cycle-time", key == statistic)
        for key, title in wording.STATISTICS.items()
    ]
    rows = [
        [Cell(entry["agentClass"], note=counted(entry["taskCount"], "task")), bar_or_points(entry)]
        for entry in classes
    ]
    empty = "No task was started and then completed in this window."
    table = Table(["Class", wording.STATISTICS[statistic]], rows, empty=empty)
    notes = [Note(wording.unmeasured(flow))] if flow["unmeasuredCompletions"] else []
    subtitle = "From first start to last completion. Under ten tasks, each is a point."
    return Card(
        "cycle-time", "Cycle time", subtitle, [Choices("Statistic", options), table, *notes]
    )


def _buckets(points: Sequence[Json]) -> Sequence[Json]:
    """The first point only opens the window; drawn, it would read as a day when nothing moved."""
    return points[1:]


def _data(
    points: Sequence[Json], zone: str, *keys: str, detail: Callable[[Json], str] = lambda _: ""
) -> list[Datum]:
    return [
        Datum(at, short_day(at), [point[key] for key in keys], detail=detail(point))
        for point in points
        if (at := moment(point["at"], zone))
    ]
