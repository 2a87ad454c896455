"""One project's charts on the Flow tab."""

from collections.abc import Callable, Sequence
from datetime import timedelta

from pipelines.flow import wording
from pipelines.flow.vocabulary import CATEGORIES
from pipelines.report.figures import Json
from pipelines.report.wording import moment, number, percent
from pipelines.text import counted
from pipelines.times import from_ms, iso, parse_ms
from pipelines.web.charts import Datum, chart
from pipelines.web.links import Links
from pipelines.web.pages.common import short_day
from pipelines.web.widgets import Card, Cell, Choices, Note, Series, Table

_BANDS = ("cancelled", "done", "blocked", "in_progress", "todo")  # From the bottom up.
_SPANS = ((30, "day"), (90, "day"), (182, "week"))


def project_cards(flow: Json, statistic: str, links: Links) -> list[Card]:
    # The first sample has no bucket, so it has no bar in the charts of buckets.
    rework, throughput = flow["rework"]["points"][1:], flow["throughput"][1:]
    review, totals = flow["reviewQueue"], flow["rework"]["summary"]
    bands = chart(
        "columns",
        "Sample",
        [Series(CATEGORIES[b], f"band-{b}") for b in _BANDS],
        _data(flow["cumulativeFlow"], *_BANDS),
    )
    depth = chart("columns", "Sample", [Series("In review", "waiting")], _data(review, "depth"))
    ages = [Series("Average", "waiting"), Series("Oldest", "volume")]
    age = chart(
        "line",
        "Sample",
        ages,
        _data(review, "averageAgeHours", "maxAgeHours"),
        show=wording.hours,
        show_axis="{:g}h".format,
    )
    events = chart(
        "columns",
        "Up to",
        [Series("Rework", "error")],
        _data(
            rework,
            "reworkEvents",
            detail=lambda point: counted(point["totalTransitions"], "transition"),
        ),
        detail_heading="Of",
    )
    rate = chart(
        "line",
        "Up to",
        [Series("Rework rate", "error")],
        _data(rework, "rate"),
        show=percent,
        show_axis="{:.0%}".format,
    )
    completed = chart(
        "columns", "Up to", [Series("Completed", "success")], _data(throughput, "completions")
    )
    reworked = (
        f"Reopens, rejections and reverts: {number(totals['reworkEvents'])}, in"
        f" {counted(totals['reworkedTaskCount'], 'task')},"
        f" with {number(totals['activeTaskCount'])} active."
    )
    window = f"{moment(flow['window']['from'])} to {moment(flow['window']['to'])}."
    return [
        Card(
            "cumulative-flow",
            "Cumulative flow",
            f"The tasks now in the project. {window}",
            [_spans(flow, links), bands],
            True,
        ),
        Card("review-depth", "Review queue", "Tasks in an approval-ready status.", [depth]),
        Card("review-age", "Review age", "Since each one's spell in review began.", [age]),
        Card("rework", "Rework", reworked, [events]),
        Card(
            "rework-rate",
            "Rework rate",
            f"{percent(totals['rate'])} over the window. Reverts can take it past 100%.",
            [rate],
        ),
        Card("throughput", "Throughput", "Tasks completed.", [completed]),
        _cycle_time(flow, statistic, links),
    ]


def _data(
    points: Sequence[Json], *keys: str, detail: Callable[[Json], str] = lambda _: ""
) -> list[Datum]:
    return [
        Datum(moment(p["at"]), short_day(p["date"]), [p[key] for key in keys], detail=detail(p))
        for p in points
    ]


def _spans(flow: Json, links: Links) -> Choices:
    window = flow["window"]
    starts = {days: iso(from_ms(parse_ms(window["to"])) - timedelta(days)) for days, _ in _SPANS}
    return Choices(
        "Window",
        [
            (
                f"{days} days" if interval == "day" else f"{days // 7} weeks",
                links.to("/flow", interval=interval, **{"from": starts[days]}),
                (starts[days], interval) == (window["from"], window["interval"]),
            )
            for days, interval in _SPANS
        ],
    )


def _cycle_time(flow: Json, statistic: str, links: Links) -> Card:
    classes = flow["cycleTimeByAgentClass"]
    longest = (
        max((h for c in classes for h in c.get("sampleHours", [c[statistic]])), default=0) or 1
    )

    def drawn(entry: Json) -> Cell:
        text, each = wording.hours(entry[statistic]), entry.get("sampleHours", [])
        points = [(hours / longest, wording.hours(hours)) for hours in each]
        return Cell(
            text,
            tone="volume",
            share=0 if each else entry[statistic] / longest,
            room=8,
            points=points,
        )

    choices = Choices(
        "Statistic",
        [
            (t, links.to("/flow", statistic=key), key == statistic)
            for key, t in wording.STATISTICS.items()
        ],
    )
    rows = [
        [Cell(c["agentClass"], note=counted(c["taskCount"], "task")), drawn(c)] for c in classes
    ]
    table = Table(
        ["Class", wording.STATISTICS[statistic]],
        rows,
        empty="No task was completed in this window.",
    )
    left_out = Note(
        f"Completions without a known start are left out: {flow['unmeasuredCompletions']:,}."
    )
    subtitle = (
        "From first starting to last completing. A class of under ten tasks is drawn as its points."
    )
    return Card("cycle-time", "Cycle time", subtitle, [choices, table, left_out])
