"""Who spends what: the chosen breakdown as a table, and its spend over time."""

from collections.abc import Sequence

from pipelines.answers.alerts import alert_mark
from pipelines.answers.charts import chart
from pipelines.answers.common import (
    ROWS_UNFOLDED,
    bar,
    day_datum,
    dollar_tick,
    figure,
    named,
    series_tone,
    share_cell,
)
from pipelines.answers.links import AND_ALSO, Links
from pipelines.answers.rankings import COLUMNS
from pipelines.answers.spend import spend_cell
from pipelines.answers.widgets import Card, Cell, Choices, Note, Series, Table
from pipelines.core.goals import DIMENSIONS
from pipelines.core.vocabulary import NOT_RECORDED
from pipelines.core.wording import dollars, duration
from pipelines.report.shapes.breakdown import BreakdownRow
from pipelines.report.shapes.report import Report
from pipelines.report.wording import is_recorded, part_of, spend_caveat, total_caveat

_LABELS_OFFERED = 6


def by_choices(report: Report, labels: Sequence[str], links: Links, path: str) -> list[Choices]:
    if links.is_offline:
        return []
    usage = report["usage"]
    unknown = {
        "repository": not is_recorded(entry["repository"] for entry in usage["byRepository"]),
        "requester": not is_recorded(entry["requester"] for entry in usage["byRequester"]),
        "surface": not is_recorded(entry["surface"] for entry in usage["bySurface"]),
    }
    fields = [name for name in DIMENSIONS if not unknown.get(name)]
    names = dict.fromkeys([*labels[:_LABELS_OFFERED], *fields, report["by"]])
    options = [(name, f"{links.to(path, by=name)}#spend", name == report["by"]) for name in names]
    return [Choices("Break down by", options)]


def spend_chart_card(report: Report, links: Links, choices: Sequence[Choices]) -> Card:
    by, days = report["by"], report["spendByDay"]
    rows = {row["value"]: row for row in report["breakdown"] if "otherValues" not in row}
    places, has_others = report["valueOrder"][by], any(day["others"] for day in days)
    charted = sorted(days[0]["byValue"], key=places.__getitem__)
    series = [
        Series(
            _row_name(rows[value]),
            "unknown" if value == NOT_RECORDED else series_tone(places[value]),
        )
        for value in charted
    ] + [Series("All others", "volume")] * has_others
    others = links.carrying({"except": AND_ALSO.join(f"{by}:{value}" for value in charted)})
    data = [
        day_datum(
            report,
            day["day"],
            [*(day["byValue"][value] for value in charted), *[day["others"]] * has_others],
            href=links.day(day["day"], sort="-cost"),
            hrefs=[
                *(_spent_on(links, by, value).day(day["day"], sort="-cost") for value in charted),
                *[others.day(day["day"], sort="-cost")] * has_others,
            ],
            detail=dollars(day["dollars"]),
            note=spend_caveat(0, 0, day.get("withoutRun")),
            alert=alert_mark(report, day["day"], "dollarsPerSuccess"),
        )
        for day in days
    ]
    drawn = chart(
        "columns",
        "Day",
        series,
        data,
        show=dollars,
        show_axis=dollar_tick,
        detail_heading="All",
    )
    shown = drawn if series else Note("No run in this view has a cost.")
    caveat = total_caveat(report["usage"]["cost"])
    return Card(
        "spend",
        f"Spend each day, by {by}",
        caveat and f"In this range: {caveat}.",
        [*choices, shown],
        True,
    )


def breakdown_card(report: Report, links: Links) -> Card:
    by, entries = report["by"], report["breakdown"]
    most = [max((entry["runs"] for entry in entries), default=0)]

    def row(entry: BreakdownRow) -> list[Cell]:
        if "otherValues" in entry:
            name, own = Cell(_row_name(entry)), Links(is_offline=True)
        else:
            own = links.narrowed(by, entry["value"])
            is_filter = by not in ("model", "producer")
            listed = _spent_on(links, by, entry["value"]).runs()
            name = named(entry["value"], entry, own.to("/metrics") if is_filter else listed)
        successes = own.runs(outcome="success")
        spent = None if "otherValues" in entry else _spent_on(links, by, entry["value"])
        timed = part_of(entry["durationRuns"], entry["runSuccessRate"]["good"], "successes")
        priced = part_of(entry["whollyPricedRuns"], entry["runs"], "runs")
        return [
            name,
            bar(entry["runs"], most, "volume", own.runs()),
            share_cell(entry["runSuccessRate"], own.runs(ending="any"), entry["runs"]),
            *(figure(entry[key], duration, successes, timed) for key in ("p50Ms", "p95Ms")),
            spend_cell(entry, spent.runs(sort="-cost") if spent else None),
            figure(entry["dollarsPerSuccess"], dollars, own.runs(sort="-cost"), priced),
        ]

    first = by.capitalize() + " label" * (by.capitalize() in COLUMNS)
    headers = [first, "Runs", "Success", "Median", "95th", "Cost", "For a success"]
    subtitle = (
        "Durations are those of successes. The cost for a success includes failed runs,"
        " and leaves out runs that are not wholly priced."
    ) + " A run counts under its main model, and cost under the model that spent it." * (
        by == "model"
    )
    table = Table(headers, list(map(row, entries)), fold_after=ROWS_UNFOLDED, stacks=True)
    if by == "agent":
        return Card("by-agent", "Agents", subtitle, [table], True)
    return Card("breakdown", f"By {by}", subtitle, [table], True)


def _spent_on(links: Links, by: str, value: str) -> Links:
    return links.carrying({"usedModel": value}) if by == "model" else links.narrowed(by, value)


def _row_name(row: BreakdownRow) -> str:
    if others := row.get("otherValues"):
        return f"The other {others:,}"
    return row.get("name", row["value"])
