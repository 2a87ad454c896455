"""One run's events and resulting rows, for its page and for `closeout explain`."""

import re
from collections.abc import Mapping
from typing import Any

from pipelines.answers.cells import TOKEN_TITLES, colour_class
from pipelines.answers.links import NO_LINKS, Links
from pipelines.answers.widgets import Banner, Card, Cell, Choices, Page, Rows, Table, Tile
from pipelines.core.times import from_ms, parse_ms
from pipelines.core.vocabulary import NOT_RECORDED, OUTCOMES, SWITCHBOARD, WORKSPACES
from pipelines.core.wording import (
    dollars,
    duration,
    format_time,
    join_present,
    label,
    number,
    spend_caveat,
)
from pipelines.core.zones import local
from pipelines.report.explain import RunRow, Story, UsageRow

_BASES = {"stated": "stated by the agent", "setting": "your price", "list": "list price"}
_TITLES = {
    "wallMs": "Duration",
    "gettingReadyMs": "Time to ready",
    "toolsMs": "Time in tools",
    "thinkingMs": "Time in the model",
    "notRecordedMs": "Time not recorded",
    "notLoadedMs": "Time not loaded",
    "costUsd": "Cost",
    "weight": "Runs represented",
    "taskKey": "Task",
    "pullRequestNumber": "Pull request",
    "headRevision": "Commit",
    "isTimeEstimated": "Time is estimated",
    "hasCost": "Has a cost",
}
_LABELLED_FIELDS = ("state", "outcome", "errorType", "workspace", "setupReason", "verdict")
_OMITTED_FIELDS = ("runId", "finishedOn")  # The heading has the id, and the day is in UTC only.


def story_page(story: Story, links: Links = NO_LINKS) -> Page:
    events: Rows = [
        [
            Cell(event["kind"].replace("_", " "), note=event["status"]),
            Cell(event["why"], tone="success" if event["counted"] else None),
            _written_at(event["writtenAt"] or event["finishedAt"], links),
            f"{event['file']}:{event['line']}",
        ]
        for event in story["events"]
    ]
    quarantined = [
        [
            f"{entry['file']}:{entry['line']}",
            entry["reason"],
            format_time(entry["resolvedAt"], links.zone) if entry["resolvedAt"] else "no",
        ]
        for entry in story["quarantined"]
    ]
    headers = ["Kind", "What became of it", "Written", "Where"]
    table = Table(headers, events, 4, "No event was accepted.", stacks=True)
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
        if rows or key == "run":
            table = Table(["Field", "Value"], rows, 2, "It has no run row.", fold_after=14)
            cards.append(Card(key, title, "", [table]))
    conflict = Banner(
        "warning", "A conflict.", "This run has two outcomes. The events below say which counts."
    )
    tiles, banners = _tiles(story["run"]) if story["run"] else [], [conflict] * story["conflict"]
    back = Choices.single("List", *_back_link(story["run"], links))
    name, state = story["runId"], story["state"] or "no state"
    title = f"{name}: {state}." if links.is_offline else f"Run {name}"
    return Page("story", title, story["why"], tiles, cards, banners, [back])


def _written_at(at: str | None, links: Links) -> str:
    """Format an event's time. The terminal shows it exactly, to match the file's line."""
    if not at:
        return NOT_RECORDED
    return at if links.is_offline else format_time(at, links.zone)


def _back_link(run: RunRow | None, links: Links) -> tuple[str, str | None]:
    """Return the text and URL of the list that the reader came from, else of the run's day."""
    if "page" in links.carried:
        return "← Back to the list", links.runs()
    if not run:
        return "← Runs", links.runs()
    day = str(local(from_ms(parse_ms(run["finishedAt"])), links.zone).date())
    agent, zone = run["agent"] or "unknown", links.carried.get("tz")
    return f"← Runs of {day}", Links(links.root, {"from": day, "to": day}).runs(
        agent=agent, tz=zone
    )


def _usage_card(usage: list[UsageRow]) -> Card:
    def row(used: UsageRow) -> list[Cell | str]:
        note = join_present("; ", _BASES.get(used["costBasis"] or ""), _unpriced(used))
        tokens = (number(used[key]) for key in TOKEN_TITLES)
        return [used["model"] or NOT_RECORDED, *tokens, Cell(dollars(used["costUsd"]), note=note)]

    table = Table(["Model", *TOKEN_TITLES.values(), "Cost"], list(map(row, usage)), stacks=True)
    return Card("usage", "Tokens and cost", "", [table], True)


def _unpriced(row: RunRow | UsageRow) -> str:
    return spend_caveat(row["unpricedTokens"] or 0, 0, None)


def _tiles(run: RunRow) -> list[Tile]:
    def value_tile(
        key: str, titles: Mapping[str, str], value: str | None, reason: str | None
    ) -> Tile:
        title = titles.get(value or "", NOT_RECORDED)
        return Tile(key, key.title(), title, label(reason or ""), tone=colour_class(value))

    second, ready = Tile("agent", "Agent", run["agent"] or NOT_RECORDED, run["model"] or ""), ""
    if run["producer"] == SWITCHBOARD:
        second = value_tile("workspace", WORKSPACES, run["workspace"], run["setupReason"])
        ready = f"time to ready: {duration(run['gettingReadyMs'] or None)}"
    return [
        value_tile("outcome", OUTCOMES, run["outcome"], run["errorType"]),
        second,
        Tile("duration", "Duration", duration(run["wallMs"]), ready),
        Tile("cost", "Cost", dollars(run["costUsd"]), _unpriced(run)),
    ]


def _fields(row: Mapping[str, Any] | None, zone: str) -> list[tuple[str, str]]:
    """Return the title and text of each recorded field."""
    return [
        (_title(key), _text(key, value, zone))
        for key, value in (row or {}).items()
        if value is not None and key not in _OMITTED_FIELDS
    ]


def _title(key: str) -> str:
    words = re.sub(r"(?=[A-Z])", " ", re.sub(r"(Ms|At|Usd)$", "", key))
    return _TITLES.get(key, words.capitalize())


def _text(key: str, value: Any, zone: str) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if key.endswith("At"):
        return format_time(value, zone)
    for ending, show in (("Ms", duration), ("Usd", dollars), ("Tokens", number)):
        if key.endswith(ending):
            return show(value)
    return label(value) if key in _LABELLED_FIELDS else str(value)
