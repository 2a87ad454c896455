"""Explain one run id: its events, which event counted and why, and the resulting rows."""

from datetime import datetime
from typing import Annotated, TypedDict

from pipelines.core.errors import NotFoundError
from pipelines.core.json import Json
from pipelines.core.text import normalise_id
from pipelines.core.times import iso
from pipelines.core.vocabulary import SWITCHBOARD
from pipelines.core.wording import format_time
from pipelines.report.cost import Tokens
from pipelines.report.figures import Instant, describe, row_as
from pipelines.warehouse.connection import Connection, records, scalar
from pipelines.warehouse.formats import as_json
from pipelines.warehouse.snapshots import refresh_clock

# For every producer but Switchboard.
_STATE_EXPLANATIONS = {
    "closed": "The run has ended. Its earliest ending counts or, in a transcript, its last.",
    "swept": "The run had not ended by {deadline}, six hours after its last activity.",
    "provisional": "The run awaits its ending or a parent span, so has no row until {deadline}.",
}
_EVENT_EXPLANATIONS = {
    ("terminal", True): "Counted: the run's ending.",
    ("terminal", False): "This ending does not count, or not yet. Its cost may still count.",
    ("provisional", True): "Counted: the run's last activity.",
    ("provisional", False): "The run was still in progress.",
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
    why: Annotated[str, describe("Why the event did or did not count.")]


class QuarantinedLine(TypedDict):
    file: str
    line: int
    reason: str
    resolvedAt: Instant | None


class RunRow(TypedDict):
    """The run's row of `runs`, including the columns that are not listed here."""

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
    """A row of `run_usage`, including the columns that are not listed here."""

    model: str | None
    costUsd: float | None
    costBasis: str | None
    unpricedTokens: int | None


class Story(TypedDict):
    runId: str
    state: str | None
    why: Annotated[str, describe("Why the run is in that state.")]
    conflict: Annotated[bool, describe("A later terminal close has another outcome.")]
    events: Annotated[list[Event], describe("In order of arrival.")]
    quarantined: list[QuarantinedLine]
    run: RunRow | None
    review: Annotated[Json | None, describe("The run's row of `reviews`.")]
    usage: list[UsageRow]
    labels: dict[str, str]


def explain_run(snapshot: Connection, run_id: str, zone: str | None = None) -> Story:
    """Return a run's events, state and rows. Sentences use times in ``zone``, or else ISO 8601."""
    run_id = normalise_id(run_id)

    def rows(table: str, order: str = "run_id") -> list[Json]:
        return records(snapshot, f"from {table} where run_id = ? order by {order}", [run_id])

    events, quarantined = rows("run_events", "arrival"), rows("quarantine", "event_id")
    if not events and not quarantined:
        query = "select min(run_id) from run_states where ends_with(run_id, ':' || ?)"
        prefixed = scalar(snapshot, query, [run_id])
        advice = f" Did you mean {prefixed}?" if prefixed else ""
        raise NotFoundError(f"No loaded event has the run id {run_id!r}.{advice}")
    state, run, review = (next(iter(rows(t)), None) for t in ("run_states", "runs", "reviews"))
    counted = _counted_event_ids(events, state, review)
    return {
        "runId": run_id,
        "state": state["state"] if state else None,
        "why": _explain_state(state, events, refresh_clock(snapshot), zone),
        "conflict": bool(state and state["is_conflict"]),
        "events": [
            {
                **row_as(Event, event, *_EVENT_COLUMNS),
                "counted": event["event_id"] in counted and not event["is_duplicate"],
                "duplicate": event["is_duplicate"],
                "why": _explain_event(event, events, state, counted),
            }
            for event in events
        ],
        "quarantined": [
            row_as(QuarantinedLine, row, "file", "line", "reason", "resolved_at")
            for row in quarantined
        ],
        "run": row_as(RunRow, run) if run else None,
        "review": review and as_json(review, *review),
        "usage": [row_as(UsageRow, row, *list(row)[1:]) for row in rows("run_usage", "model")],
        "labels": {row["name"]: row["value"] for row in rows("run_labels", "name")},
    }


def _counted_event_ids(events: list[Json], state: Json | None, review: Json | None) -> set[int]:
    counted = {state["event_id"]} if state and state["event_id"] else set()
    if review and review["source"] == "point":
        points = (e for e in events if e["kind"] == "review_point" and not e["is_duplicate"])
        counted.add(next(e["event_id"] for e in points if e["weight"] == review["weight"]))
    return counted


def _explain_state(
    state: Json | None, events: list[Json], clock: datetime, zone: str | None
) -> str:
    if state is None:
        if events:
            return "The run has only a review point, so it has no run row."
        return "All of the run's events are quarantined, so it has no row."
    deadline = state["deadline_at"] and iso(state["deadline_at"])
    deadline = format_time(deadline, zone) if zone else deadline
    if state["producer"] != SWITCHBOARD:
        return _STATE_EXPLANATIONS[state["state"]].format(deadline=deadline)
    match state["state"]:
        case "closed":
            return "The run has a terminal close. The first one written always counts."
        case "fromPoint":
            return "The run has no terminal close, so its run point of lowest weight counts."
        case "swept":
            return (
                f"The run was restarting, and no successor had closed or claimed it by {deadline}."
            )
        case "provisional":
            return "The run has only provisional writes, so it has no row yet."
    if state["deadline_at"] >= clock:
        return f"The run is restarting, and a successor has until {deadline}. It has no row yet."
    held = (
        "it is on the newest live list" if state["is_live"] else "one of its events is quarantined"
    )
    return f"Its restart deadline, {deadline}, has passed, but {held}, so it is not swept."


def _explain_event(event: Json, events: list[Json], state: Json | None, counted: set[int]) -> str:
    state_name = state and state["state"]
    if event["is_duplicate"]:
        first = next(e for e in events if e["event_id"] == event["event_id"])
        return f"A duplicate of {first['file']}:{first['line']}."
    is_conflict = state and event["event_id"] == state["conflicting_event_id"]
    if state and state["producer"] != SWITCHBOARD and not is_conflict:
        return _EVENT_EXPLANATIONS[event["kind"], event["event_id"] in counted]
    if event["event_id"] in counted:
        return {
            "terminal": "Counted: the first terminal close.",
            "restarting": "Counted: the restart with the greatest deadline, which nobody claimed.",
            "run_point": "Counted: the run point of lowest weight.",
            "review_point": "Counted as the review: the review point of lowest weight.",
        }[event["kind"]]
    if state and is_conflict:
        return f"A conflict: another ending, whose outcome is {state['conflicting_outcome']}."
    if event["kind"].endswith("point"):
        return "The terminal close wins." if state_name == "closed" else "Another point wins."
    return {
        "terminal": "A later terminal close; the first one counts.",
        "restarting": "Not terminal: a successor was expected.",
        "provisional": "Not terminal: a placeholder from the run's start.",
    }[event["kind"]]
