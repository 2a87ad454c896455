"""The events that Switchboard writes about a synthetic run, from its start to any retried write."""

from collections.abc import Iterator
from random import Random

from pipelines.core.json import Json
from pipelines.demo.synthetic import MINUTE_MS

_GRACE_MS = 5 * MINUTE_MS
_KNOWN_AT_START = ("id", "agent", "model", "repo", "userId", "channelId", "receivedAt", "startedAt")
_TOKEN_COUNTS = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")
_TIMED_PARTS = ("gettingReadyMs", "thinkingMs", "toolsMs", "finishingUpMs")

Write = tuple[int, Json]  # When an event is written, and the event.


def as_closes(random: Random, record: Json) -> Iterator[Write]:
    """Yield a run's closes: provisional, sometimes restarting, terminal, sometimes a duplicate."""
    yield provisional_close(record)

    chance = random.random()
    if chance < 0.045:
        yield restarting_close(record, (record["startedAt"] + record["finishedAt"]) // 2)
        is_orphan = chance < 0.004
        if is_orphan:
            return

    written_ms = record["finishedAt"] + random.randint(50, 900)
    terminal = {"record": record, "writtenAt": written_ms}
    yield written_ms, terminal

    chance = random.random()
    if chance < 0.02:
        yield written_ms + 2_000, terminal
    elif chance < 0.0203 and record["status"] == "completed":
        # A process that is shutting down closes a run that had already ended: a conflict.
        late_ms = written_ms + MINUTE_MS
        yield late_ms, record | {"status": "interrupted", "writtenAt": late_ms}


def provisional_close(record: Json) -> Write:
    return _unfinished_close(record, record["startedAt"], {"provisional": True})


def restarting_close(record: Json, at_ms: int) -> Write:
    fields = {"restarting": True, "restartUntil": at_ms + _GRACE_MS, "setup": record["setup"]}
    return _unfinished_close(record, at_ms, fields)


def _unfinished_close(record: Json, at_ms: int, fields: Json) -> Write:
    start_fields = {key: record[key] for key in _KNOWN_AT_START}
    return at_ms, start_fields | {"status": "interrupted", "finishedAt": at_ms} | fields


def as_narrow_points(record: Json) -> Iterator[Write]:
    """Yield the run's point in the older 16-blob layout, and its review point if it has one."""
    yield record["finishedAt"], _narrow_run_point(record)
    if "verdict" in record:
        yield record["finishedAt"], _review_point(record)


def _narrow_run_point(record: Json) -> Json:
    diagnosis = record.get("diagnosis", {})
    shape = diagnosis.get("shape", {})
    usage = record.get("usage", {})
    spent = usage.get("byModel", {}).get(record["model"], {})
    tokens = [spent.get(key, 0) for key in _TOKEN_COUNTS]
    blobs = [
        "1",
        record["agent"],
        record["profile"]["preset"],
        record["model"],
        record["status"],
        record.get("failure", {}).get("kind", ""),
        next(iter(diagnosis.get("byCategory", {})), ""),
        record["channelId"],
        record["repo"],
        record["profile"]["machine"],
        "chosen",
        {True: "ok", False: "failed", None: "none"}[record.get("replyOk")],
        "root",
        record["userId"],
        "",
        record["id"],
    ]
    doubles = [
        record["finishedAt"] - record["receivedAt"],
        *(shape.get(part, 0) for part in _TIMED_PARTS),
        *(0, 0, 0),  # Overhead, not recorded and not loaded.
        usage.get("turns", 0),
        *tokens,
        spent.get("usd") or 0,
        record.get("stepCount", 0),
        diagnosis.get("toolCalls", 0),
        record.get("eventCount", 0),
        sum(tokens) if spent.get("usd") is None else 0,
        record["profile"]["minutes"],
        record["finishedAt"],
    ]
    return {"indexes": [record["agent"]], "blobs": blobs, "doubles": doubles}


def _review_point(record: Json) -> Json:
    severities = [finding["severity"] for finding in record["verdict"]["findings"]]
    blobs = [
        "review-1",
        record["id"],
        record["repo"],
        str(record.get("targetPr", "")),
        record.get("reviewHead") or record["headSha"],
        "approved" if record["verdict"]["verdict"] == "approve" else "changes_requested",
        record["userId"],
        record["channelId"].partition(":")[0],
    ]
    doubles = [
        record["finishedAt"],
        record["finishedAt"] - record["receivedAt"],
        len(severities),
        *map(severities.count, ("blocking", "major", "minor", "nit")),
    ]
    return {"indexes": ["review"], "blobs": blobs, "doubles": doubles}
