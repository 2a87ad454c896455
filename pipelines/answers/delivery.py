"""The Delivery tab: whether each verdict reached GitHub as a check run."""

from collections.abc import Mapping
from typing import Any

from pipelines.answers.cells import ROWS_UNFOLDED, truncation_caption
from pipelines.answers.charts import chart
from pipelines.answers.links import Links
from pipelines.answers.periods import day_period
from pipelines.answers.selection import range_in_words
from pipelines.answers.widgets import Card, Cell, Page, Rows, Series, Table, Tile, drop_empty
from pipelines.core.wording import NO_DATA, duration, format_time, number
from pipelines.report.delivery import STATES, Delivery, Installation, Outstanding
from pipelines.report.shapes.report import Report

_TONES = {
    "delivered": "success",
    "waiting": "waiting",
    "refused": "error",
    "expired": "unknown",
    "unconcluded": "unknown",
}
_MAX_OUTSTANDING_SHOWN = 200
_MEANINGS = {
    "delivered": "GitHub has them",
    "waiting": "Closeout will retry",
    "refused": "given up, or superseded",
    "expired": "undelivered for over 7 days",
}


def delivery_page(report: Report, links: Links) -> Page:
    delivery, zone = report["delivery"], report["timeZone"]
    if delivery is None:
        advice = "Run `closeout refresh` to read the delivery store."
        return Page(
            "delivery", "Delivery", cards=[Card.of_notes("Nothing is published yet", advice)]
        )
    waited, where = "none", "no verdict is waiting in this range"
    if oldest := delivery["oldestWaiting"]:
        waited, where = duration(oldest["waitedMs"]), oldest["repository"]
    tiles = [
        *(Tile(s, s.title(), number(delivery[s]), _MEANINGS[s], tone=_TONES[s]) for s in STATES),
        Tile("owed", "All verdicts", number(delivery["owed"]), "finished in the range"),
        Tile("p50Ms", "Median delay", duration(delivery["p50Ms"]), "from finish to delivery"),
        Tile("p95Ms", "95th percentile", duration(delivery["p95Ms"]), "from finish to delivery"),
        Tile("oldestWaiting", "Oldest waiting", waited, where),
    ]
    subtitle = (
        f"{range_in_words(report['range'], zone)} Waiting times are as of"
        f" {format_time(delivery['refreshedAt'], zone)}."
        " Of the filters, only the repository applies."
    )
    days = delivery["byDay"]
    data = [day_period(report, d["day"], links).datum([d[s] for s in STATES]) for d in days]
    verdict_chart = chart("columns", "Day", [Series(s.title(), _TONES[s]) for s in STATES], data)
    cards: list[Card] = drop_empty(
        bool(delivery["outstanding"]) and _outstanding_card(delivery["outstanding"], zone),
        Card(
            "verdicts-by-day",
            "Verdicts each day",
            "Check results sent to GitHub, by delivery state.",
            [verdict_chart],
        ),
        _installations_card(delivery, zone),
        _not_delivered_card(delivery, zone),
        bool(delivery["withheld"]) and _withheld_card(delivery, links),
    )
    return Page("delivery", "Delivery", subtitle, tiles, cards)


def _list_table(headers: list[str], rows: Rows, total: int, empty: str = Table.empty) -> Table:
    caption = truncation_caption(len(rows), total)
    return Table(headers, rows, len(headers), empty, caption, ROWS_UNFOLDED, stacks=True)


def _execution_row(entry: Mapping[str, Any], at: str, zone: str, no_error: str) -> list[Cell | str]:
    title = "Never concluded" if entry["state"] == "unconcluded" else entry["state"].title()
    name = Cell(entry["executionId"], note=entry["repository"])
    state = Cell(title, tone=_TONES[entry["state"]])
    return [name, state, format_time(entry[at], zone), entry["lastError"] or no_error]


def _outstanding_card(outstanding: list[Outstanding], zone: str) -> Card:
    rows = [
        _execution_row(e, "sinceAt", zone, "None") for e in outstanding[:_MAX_OUTSTANDING_SHOWN]
    ]
    table = _list_table(["Execution", "State", "Since", "Last error"], rows, len(outstanding))
    subtitle = (
        "For any range: undelivered verdicts of the last 30 days, and checks left open for"
        " over a day. `closeout checks conclude ID STATUS` sends a verdict."
    )
    return Card("outstanding", f"Outstanding: {len(outstanding):,}", subtitle, [table], True)


def _not_delivered_card(delivery: Delivery, zone: str) -> Card:
    rows = [
        _execution_row(e, "completedAt", zone, "Not tried yet") for e in delivery["notDelivered"]
    ]
    headers = ["Execution", "State", "Finished", "Last answer"]
    empty = "Every verdict was delivered."
    if refused := delivery["refusedIn30Days"]:
        empty = f"None of this range, but {refused:,} of the last 30 days got a refusal."
    elif delivery["outstanding"]:
        empty = "None of this range, but others are outstanding."
    table = _list_table(headers, rows, delivery["owed"] - delivery["delivered"], empty)
    subtitle = "Waiting verdicts come first, oldest on top."
    return Card("not-delivered", "Not delivered", subtitle, [table], True)


def _withheld_card(delivery: Delivery, links: Links) -> Card:
    rows: Rows = [
        [
            Cell(entry["runId"], links.run(entry["runId"]), note=entry["repository"]),
            entry["reason"][:1].upper() + entry["reason"][1:],
        ]
        for entry in delivery["withheldReviews"]
    ]
    table = _list_table(["Run", "Why"], rows, delivery["withheld"])
    subtitle = "These reviews are not sent. An approval that had reached GitHub is made neutral."
    return Card("withheld", f"Withheld: {delivery['withheld']:,}", subtitle, [table], True)


def _installations_card(delivery: Delivery, zone: str) -> Card:
    def row(entry: Installation) -> list[Cell | str]:
        paused, quota = entry["pausedUntilAt"], Cell(NO_DATA)
        if entry["quotaLimit"] is not None:
            remaining = f"{number(entry['quotaRemaining'])} of {number(entry['quotaLimit'])}"
            quota = Cell(remaining, note=f"resets {format_time(entry['quotaResetsAt'], zone)}")
        note = paused and f"paused until {format_time(paused, zone)}"
        name = Cell(str(entry["installationId"]), note=note)
        return [name, number(entry["owed"]), number(entry["backlog"]), quota]

    headers = ["Installation", "Verdicts", "Backlog", "Quota left"]
    rows = list(map(row, delivery["installations"]))
    table = Table(headers, rows, empty="No installation is in use.", stacks=True)
    return Card(
        "installations", "Installations", "The GitHub App's API quota, as last reported.", [table]
    )
