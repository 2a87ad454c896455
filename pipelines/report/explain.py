"""The story of one run id: its events, which one counted and why, and the resulting rows."""

from datetime import datetime
from typing import Annotated, TypedDict

from pipelines.core.errors import NotFoundError
from pipelines.core.json import Json
from pipelines.core.text import tidy_id
from pipelines.core.times import iso
from pipelines.core.vocabulary import SWITCHBOARD
from pipelines.core.wording import format_time
from pipelines.report.cost import Tokens
from pipelines.report.figures import Instant, describe, row_as
from pipelines.warehouse.connection import Connection, records
from pipelines.warehouse.formats import as_json
from pipelines.warehouse.snapshots import refresh_clock

_WHY_OF_FACTS = {
    "closed": "It has ended. Of several endings the earliest counts, and of a transcript its last.",
    "swept": "It had not ended by {deadline}, six hours after its last sign of life.",
    "provisional": "Its ending, or a span above it, has not come. It has no row until {deadline}.",
}
_EVENT_WHY_OF_FACTS = {
    ("terminal", True): "Counted: the ending that stands.",
    ("terminal", False): "An ending that does not stand, or not yet. Its bill can still count.",
    ("provisional", True): "Counted: the last that was seen of it.",
    ("provisional", False): "It was still going on.",
}
_EVENT_COLUMNS = ("file", "line", "kind", "status", "written_at", "finished_at", "weight")


class Event(TypedDict):
    file: str
    line: int
    kind: str
    status: str | None
    writtenAt: Instant | None
    finishedAt: Instant | None
    weight: int | None
    counted: bool
    duplicate: bool
    why: Annotated[str, describe("What became of it, in words.")]


class QuarantinedLine(TypedDict):
    file: str
    line: int
    reason: str
    resolvedAt: Instant | None


class RunRow(TypedDict):
    """Its row of `runs`. It has that table's other columns too."""

    finishedAt: Instant
    producer: str
    agent: str | None
    model: str | None
    outcome: str | None
    errorType: str | None
    workspace: str | None
    setupReason: str | None
    wallMs: int | None
    gettingReadyMs: int | None
    costUsd: float | None
    unpricedTokens: int | None


class UsageRow(Tokens):
    """A row of `run_usage`. It has that table's other columns too."""

    model: str | None
    costUsd: float | None
    costBasis: str | None
    unpricedTokens: int | None


class Story(TypedDict):
    runId: str
    state: str | None
    why: Annotated[str, describe("Why it is in that state, in words.")]
    conflict: Annotated[bool, describe("A later terminal close has another outcome.")]
    events: Annotated[list[Event], describe("In order of arrival.")]
    quarantined: list[QuarantinedLine]
    run: RunRow | None
    review: Annotated[Json | None, describe("Its row of `reviews`.")]
    usage: list[UsageRow]
    labels: dict[str, str]


def explain_run(snapshot: Connection, run_id: str, zone: str | None = None) -> Story:
    """With a ``zone``, the times in its sentences are local ones, and else ISO 8601."""
    run_id = tidy_id(run_id)

    def rows(table: str, order: str = "run_id") -> list[Json]:
        return records(snapshot, f"from {table} where run_id = ? order by {order}", [run_id])

    events, bad = rows("run_events", "arrival"), rows("quarantine", "event_id")
    if not events and not bad:
        raise NotFoundError(f"No loaded event has the run id {run_id!r}.")
    state, run, review = (next(iter(rows(t)), None) for t in ("run_states", "runs", "reviews"))
    counted = _counted_ids(events, state, review)
    return {
        "runId": run_id,
        "state": state["state"] if state else None,
        "why": _why(state, events, refresh_clock(snapshot), zone),
        "conflict": bool(state and state["is_conflict"]),
        "events": [
            {
                **row_as(Event, event, *_EVENT_COLUMNS),
                "counted": event["event_id"] in counted and not event["is_duplicate"],
                "duplicate": event["is_duplicate"],
                "why": _event_why(event, events, state, counted),
            }
            for event in events
        ],
        "quarantined": [
            row_as(QuarantinedLine, row, "file", "line", "reason", "resolved_at") for row in bad
        ],
        "run": row_as(RunRow, run) if run else None,
        "review": review and as_json(review, *review),
        "usage": [row_as(UsageRow, row, *list(row)[1:]) for row in rows("run_usage", "model")],
        "labels": {row["name"]: row["value"] for row in rows("run_labels", "name")},
    }


def _counted_ids(events: list[Json], state: Json | None, review: Json | None) -> set[int]:
    counted = {state["event_id"]} if state and state["event_id"] else set()
    if review and review["source"] == "point":
        points = (e for e in events if e["kind"] == "review_point" and not e["is_duplicate"])
        counted.add(next(e["event_id"] for e in points if e["weight"] == review["weight"]))
    return counted


def _why(state: Json | None, events: list[Json], clock: datetime, zone: str | None) -> str:
    if state is None:
        if events:
            return "It has a review point but no close and no run point, so it has no run row."
        return "Its only events are quarantined, so it has no row."
    deadline = state["deadline_at"] and iso(state["deadline_at"])
    deadline = format_time(deadline, zone) if zone else deadline
    if state["producer"] != SWITCHBOARD:
        return _WHY_OF_FACTS[state["state"]].format(deadline=deadline)
    match state["state"]:
        case "closed":
            return "It has a terminal close. The first one written counts, and nothing replaces it."
        case "fromPoint":
            return "It has no terminal close, so its run point of lowest weight counts."
        case "swept":
            return f"It was restarting, and no successor had closed or claimed it by {deadline}."
        case "provisional":
            return "It has provisional writes alone, so it has no row yet."
    if state["deadline_at"] >= clock:
        return f"It is restarting, and a successor has until {deadline}. It has no row yet."
    held = (
        "it is on the newest live list" if state["is_live"] else "one of its events is quarantined"
    )
    return f"Its restart deadline, {deadline}, has passed, but {held}, so it is not swept."


def _event_why(event: Json, events: list[Json], state: Json | None, counted: set[int]) -> str:
    word = state and state["state"]
    if event["is_duplicate"]:
        first = next(e for e in events if e["event_id"] == event["event_id"])
        return f"A duplicate of {first['file']}:{first['line']}."
    is_conflict = state and event["event_id"] == state["conflicting_event_id"]
    if state and state["producer"] != SWITCHBOARD and not is_conflict:
        return _EVENT_WHY_OF_FACTS[event["kind"], event["event_id"] in counted]
    if event["event_id"] in counted:
        return {
            "terminal": "Counted: the first terminal close.",
            "restarting": "Counted: the restart with the greatest deadline, which nobody claimed.",
            "run_point": "Counted: the run point of lowest weight.",
            "review_point": "Counted as the review: the review point of lowest weight.",
        }[event["kind"]]
    if state and is_conflict:
        return (
            f"A conflict: a later terminal close, whose outcome is {state['conflicting_outcome']}."
        )
    if event["kind"].endswith("point"):
        return "The terminal close wins." if word == "closed" else "Another point wins."
    return {
        "terminal": "A later terminal close; the first stands.",
        "restarting": "Not terminal: a successor was expected.",
        "provisional": "Not terminal: a placeholder from the run's start.",
    }[event["kind"]]
