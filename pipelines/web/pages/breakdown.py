"""Who spends what: the chosen breakdown as a table, and its spend over time."""

from collections.abc import Sequence

from pipelines.core.goals import DIMENSIONS
from pipelines.core.vocabulary import NOT_RECORDED
from pipelines.core.wording import dollars, duration, percent
from pipelines.report.shapes.breakdown import BreakdownRow
from pipelines.report.shapes.report import Report
from pipelines.report.wording import is_recorded, row_name
from pipelines.web.charts import chart
from pipelines.web.links import Links
from pipelines.web.pages.alerts import alert_mark
from pipelines.web.pages.common import ROWS_UNFOLDED, bar, day_datum, figure, named
from pipelines.web.pages.rankings import COLUMNS
from pipelines.web.pages.spend import spend_cell
from pipelines.web.widgets import Card, Cell, Choices, Note, Series, Table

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
    charted, has_others = list(days[0]["byValue"]), any(day["others"] for day in days)
    series = [
        Series(row_name(rows[value]), "unknown" if value == NOT_RECORDED else f"series-{place}")
        for place, value in enumerate(charted, 1)
    ] + [Series("All others", "volume")] * has_others
    data = [
        day_datum(
            report,
            day["day"],
            [*day["byValue"].values(), *[day["others"]] * has_others],
            href=links.day(day["day"], sort="-cost"),
            hrefs=[
                *(_spent_on(links, by, value).day(day["day"], sort="-cost") for value in charted),
                *[None] * has_others,
            ],
            detail=dollars(day["dollars"]),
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
        show_axis=lambda value: f"${value:,.10g}",
        detail_heading="All",
    )
    shown = drawn if series else Note("No run in this view has a cost.")
    return Card("spend", f"Spend each day, by {by}", "", [*choices, shown], True)


def breakdown_card(report: Report, links: Links) -> Card:
    by, entries = report["by"], report["breakdown"]
    most = [max((entry["runs"] for entry in entries), default=0)]

    def row(entry: BreakdownRow) -> list[Cell]:
        if "otherValues" in entry:
            name, own = Cell(row_name(entry)), Links(is_offline=True)
        else:
            own = links.narrowed(by, entry["value"])
            is_filter = by not in ("model", "producer")
            name = named(entry["value"], entry, own.to("/metrics") if is_filter else own.runs())
        successes = own.runs(outcome="success")
        spent = None if "otherValues" in entry else _spent_on(links, by, entry["value"])
        return [
            name,
            bar(entry["runs"], most, "volume", own.runs()),
            figure(entry["runSuccessRate"]["ratio"], percent, own.runs(ending="any")),
            *(figure(entry[key], duration, successes) for key in ("p50Ms", "p95Ms")),
            spend_cell(entry, spent.runs(sort="-cost") if spent else None),
            figure(entry["dollarsPerSuccess"], dollars, own.runs(sort="-cost")),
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
