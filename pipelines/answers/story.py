"""The story of one run."""

import re
from collections.abc import Mapping
from typing import Any

from pipelines.answers.common import tone
from pipelines.answers.links import Links
from pipelines.answers.widgets import Banner, Card, Cell, Choices, Page, Rows, Table, Tile
from pipelines.core.times import from_ms, parse_ms
from pipelines.core.vocabulary import NOT_RECORDED, OUTCOMES, SWITCHBOARD, WORKSPACES
from pipelines.core.wording import dollars, duration, label, moment, number
from pipelines.core.zones import local
from pipelines.report.shapes.story import RunRow, Story, UsageRow
from pipelines.report.wording import TOKEN_TITLES, spend_caveat

_BASES = {"stated": "stated by the agent", "setting": "your price", "list": "list price"}
_TITLES = {
    "wallMs": "Duration",
    "gettingReadyMs": "Time to ready",
    "toolsMs": "Time in tools",
    "thinkingMs": "Time in the model",
    "notRecordedMs": "Time not recorded",
    "notLoadedMs": "Time not loaded",
    "costUsd": "Cost",
    "weight": "Runs it stands for",
    "taskKey": "Task",
    "pullRequestNumber": "Pull request",
    "headRevision": "Commit",
    "isTimeEstimated": "Time is estimated",
    "hasCost": "Has a cost",
}
_WORDS = ("state", "outcome", "errorType", "workspace", "setupReason", "verdict")
_REPEATED = ("runId", "finishedOn")  # The heading has the id, and the day is only that of UTC.


def story_page(story: Story, links: Links) -> Page:
    events: Rows = [
        [
            Cell(event["kind"].replace("_", " "), note=event["status"]),
            Cell(event["why"], tone="success" if event["counted"] else None),
            _written(event["writtenAt"] or event["finishedAt"], links),
            f"{event['file']}:{event['line']}",
        ]
        for event in story["events"]
    ]
    quarantined = [
        [
            f"{entry['file']}:{entry['line']}",
            entry["reason"],
            moment(entry["resolvedAt"], links.zone) if entry["resolvedAt"] else "no",
        ]
        for entry in story["quarantined"]
    ]
    table = Table(
        ["Kind", "What became of it", "Written", "Where"],
        events,
        4,
        "None was accepted.",
        stacks=True,
    )
    cards = [Card("events", "Events", "In order of arrival.", [table], True)]
    if quarantined:
        table = Table(["Where", "Reason", "Resolved"], quarantined, 3, stacks=True)
        cards.append(Card("quarantined", "Quarantined", "", [table], True))
    if story["usage"]:
        cards.append(_usage_card(story["usage"]))
    for key, title, rows in (
        ("run", "Run", _fields(story["run"], links.zone)),
        ("review", "Review", _fields(story["review"], links.zone)),
        ("labels", "Labels", list(story["labels"].items())),
    ):
        if key != "run" and not rows:
            continue
        table = Table(["Field", "Value"], rows, 2, "It has no run row.", fold_after=14)
        cards.append(Card(key, title, "", [table]))
    conflict = Banner("warning", "A conflict.", "A later terminal close has another outcome.")
    return Page(
        "story",
        f"Run {story['runId']}",
        story["why"],
        _story_tiles(story["run"]) if story["run"] else [],
        cards,
        [conflict] * story["conflict"],
        [Choices("List", [(*_way_back(story["run"], links), False)])],
    )


def _written(at: str | None, links: Links) -> str:
    """The terminal gives the exact time, for comparing with the file's line."""
    if not at:
        return NOT_RECORDED
    return at if links.is_offline else moment(at, links.zone)


def _way_back(run: RunRow | None, links: Links) -> tuple[str, str | None]:
    """A list names its page in its links. A run that was reached otherwise leads to its day."""
    if "page" in links.carried:
        return "← Back to the list", links.runs()
    if not run:
        return "← Runs", links.runs()
    day = str(local(from_ms(parse_ms(run["finishedAt"])), links.zone).date())
    agent, zone = run["agent"] or "unknown", links.carried.get("tz")
    return f"← Runs of {day}", Links(links.root).day(day, agent=agent, tz=zone)


def _usage_card(usage: list[UsageRow]) -> Card:
    rows: Rows = [
        [
            used["model"] or NOT_RECORDED,
            *(number(used[key]) for key in TOKEN_TITLES),
            Cell(dollars(used["costUsd"]), note="; ".join(filter(None, [basis, unpriced]))),
        ]
        for used in usage
        for basis in [_BASES.get(used["costBasis"] or "")]
        for unpriced in [spend_caveat(used["unpricedTokens"] or 0, 0, None)]
    ]
    table = Table(["Model", *TOKEN_TITLES.values(), "Cost"], rows, stacks=True)
    return Card("usage", "Tokens and cost", "", [table], True)


def _story_tiles(run: RunRow) -> list[Tile]:
    outcome, workspace = run["outcome"], run["workspace"]
    ready = f"time to ready: {duration(run['gettingReadyMs'] or None)}"
    is_switchboards = run["producer"] == SWITCHBOARD
    return [
        Tile(
            "outcome",
            "Outcome",
            OUTCOMES.get(outcome or "", NOT_RECORDED),
            label(run["errorType"] or ""),
            tone=tone(outcome),
        ),
        Tile(
            "workspace",
            "Workspace",
            WORKSPACES.get(workspace or "", NOT_RECORDED),
            label(run["setupReason"] or ""),
            tone=tone(workspace),
        )
        if is_switchboards
        else Tile("agent", "Agent", run["agent"] or NOT_RECORDED, run["model"] or ""),
        Tile("duration", "Duration", duration(run["wallMs"]), ready * is_switchboards),
        Tile(
            "cost",
            "Cost",
            dollars(run["costUsd"]),
            spend_caveat(run["unpricedTokens"] or 0, 0, None),
        ),
    ]


def _fields(row: Mapping[str, Any] | None, zone: str) -> list[tuple[str, str]]:
    """The title and the text of each recorded field."""
    return [
        (_title(key), _text(key, value, zone))
        for key, value in (row or {}).items()
        if value is not None and key not in _REPEATED
    ]


def _title(key: str) -> str:
    words = re.sub(r"(?=[A-Z])", " ", re.sub(r"(Ms|At|Usd)$", "", key))
    return _TITLES.get(key, words.capitalize())


def _text(key: str, value: Any, zone: str) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if key.endswith("At"):
        return moment(value, zone)
    for ending, show in (("Ms", duration), ("Usd", dollars), ("Tokens", number)):
        if key.endswith(ending):
            return show(value)
    return label(value) if key in _WORDS else str(value)
