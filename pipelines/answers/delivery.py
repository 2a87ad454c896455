"""The Delivery tab."""

from pipelines.answers.charts import chart
from pipelines.answers.common import day_datum
from pipelines.answers.links import Links
from pipelines.answers.widgets import Card, Cell, Note, Page, Rows, Series, Table, Tile
from pipelines.core.wording import NO_DATA, duration, moment, number
from pipelines.report.delivery import STATES
from pipelines.report.shapes.delivery import Delivery, Installation, Outstanding
from pipelines.report.shapes.report import Report

_TONES = {
    "delivered": "success",
    "waiting": "waiting",
    "refused": "error",
    "expired": "unknown",
    "unconcluded": "unknown",
}
_MOST_OUTSTANDING_SHOWN = 200
_MEANINGS = {
    "delivered": "GitHub has them",
    "waiting": "the sweep will try again",
    "refused": "given up, or superseded",
    "expired": "undelivered for over 7 days",
}


def delivery_page(report: Report, links: Links) -> Page:
    delivery, span, zone = report["delivery"], report["range"], report["timeZone"]
    if delivery is None:
        advice = Note("Run `closeout refresh` to read the delivery store.")
        return Page(
            "delivery",
            "Delivery",
            cards=[Card("empty", "Nothing is published yet", "", [advice], True)],
        )
    oldest = delivery["oldestWaiting"]
    tiles = [
        *(Tile(s, s.title(), number(delivery[s]), _MEANINGS[s], tone=_TONES[s]) for s in STATES),
        Tile("owed", "All verdicts", number(delivery["owed"]), "finished in the range"),
        Tile("p50Ms", "Median delay", duration(delivery["p50Ms"]), "from finish to delivery"),
        Tile("p95Ms", "95th percentile", duration(delivery["p95Ms"]), "from finish to delivery"),
        Tile(
            "oldestWaiting",
            "Oldest waiting",
            duration(oldest["waitedMs"]) if oldest else "none",
            oldest["repository"] if oldest else "no verdict is waiting in this range",
        ),
    ]
    subtitle = (
        f"{span['from']} to {span['to']}, {zone}. Waiting times are as of"
        f" {moment(delivery['refreshedAt'], zone)}."
        " Of the filters, only the repository applies."
    )
    cards = [
        _by_day(report, delivery),
        _installations(delivery, zone),
        _not_delivered(delivery, zone),
    ]
    cards += [_withheld(delivery, links)] if delivery["withheld"] else []
    if outstanding := delivery["outstanding"]:
        cards.insert(0, _outstanding(outstanding, zone))
    return Page("delivery", "Delivery", subtitle, tiles, cards)


def _outstanding(outstanding: list[Outstanding], zone: str) -> Card:
    rows: Rows = [
        [
            Cell(entry["executionId"], note=entry["repository"]),
            Cell(
                "Never concluded" if entry["state"] == "unconcluded" else entry["state"].title(),
                tone=_TONES[entry["state"]],
            ),
            moment(entry["sinceAt"], zone),
            entry["lastError"] or "None",
        ]
        for entry in outstanding[:_MOST_OUTSTANDING_SHOWN]
    ]
    headers = ["Execution", "State", "Since", "Last error"]
    caption = _first_of(len(rows), len(outstanding))
    return Card(
        "outstanding",
        f"Outstanding: {len(outstanding):,}",
        "Whatever the range: undelivered verdicts of the last 30 days, and checks left open for"
        " over a day. `closeout checks conclude ID STATUS` sends one.",
        [Table(headers, rows, 4, caption=caption, fold_after=8, stacks=True)],
        True,
    )


def _withheld(delivery: Delivery, links: Links) -> Card:
    rows: Rows = [
        [
            Cell(entry["runId"], links.run(entry["runId"]), note=entry["repository"]),
            entry["reason"][:1].upper() + entry["reason"][1:],
        ]
        for entry in delivery["withheldReviews"]
    ]
    caption = _first_of(len(rows), delivery["withheld"])
    table = Table(["Run", "Why"], rows, 2, caption=caption, fold_after=8, stacks=True)
    return Card(
        "withheld",
        f"Withheld: {delivery['withheld']:,}",
        "These reviews are not sent. An approval that had reached GitHub is made neutral.",
        [table],
        True,
    )


def _first_of(shown: int, length: int) -> str | None:
    return f"The first {shown:,} of {length:,}." if length > shown else None


def _by_day(report: Report, delivery: Delivery) -> Card:
    data = [day_datum(report, d["day"], [d[s] for s in STATES]) for d in delivery["byDay"]]
    drawn = chart("columns", "Day", [Series(s.title(), _TONES[s]) for s in STATES], data)
    return Card("verdicts-by-day", "Verdicts each day", "By what has become of them.", [drawn])


def _installations(delivery: Delivery, zone: str) -> Card:
    def quota(entry: Installation) -> Cell:
        if entry["quotaLimit"] is None:
            return Cell(NO_DATA)
        left = f"{number(entry['quotaRemaining'])} of {number(entry['quotaLimit'])}"
        return Cell(left, note=f"resets {moment(entry['quotaResetsAt'], zone)}")

    rows: Rows = [
        [
            Cell(
                str(entry["installationId"]),
                note=entry["pausedUntilAt"]
                and f"paused until {moment(entry['pausedUntilAt'], zone)}",
            ),
            number(entry["owed"]),
            number(entry["backlog"]),
            quota(entry),
        ]
        for entry in delivery["installations"]
    ]
    table = Table(
        ["Installation", "Verdicts", "Backlog", "Quota left"],
        rows,
        empty="None has been used yet.",
        stacks=True,
    )
    return Card("installations", "Installations", "The quota is as GitHub last gave it.", [table])


def _not_delivered(delivery: Delivery, zone: str) -> Card:
    rows: Rows = [
        [
            Cell(entry["executionId"], note=entry["repository"]),
            Cell(entry["state"].title(), tone=_TONES[entry["state"]]),
            moment(entry["completedAt"], zone),
            entry["lastError"] or "Not tried yet",
        ]
        for entry in delivery["notDelivered"]
    ]
    headers = ["Execution", "State", "Finished", "Last answer"]
    empty = "Every verdict was delivered."
    if refused := delivery["refusedIn30Days"]:
        empty = f"None of this range, but {refused:,} of the last 30 days got a refusal."
    elif delivery["outstanding"]:
        empty = "None of this range, but others are outstanding."
    caption = _first_of(len(rows), delivery["owed"] - delivery["delivered"])
    table = Table(headers, rows, 4, empty, caption, fold_after=8, stacks=True)
    return Card(
        "not-delivered",
        "Not delivered",
        "Those still waiting come first, oldest on top.",
        [table],
        True,
    )
