"""The fields of Switchboard's close, the event that reports a run's state or ending.

The decoder's structs, the columns of ``raw_closes``, their Pandera rules and their docs all come
from this list. A key that is not in it is never parsed or stored.
"""

from collections.abc import Collection
from functools import cache
from typing import NamedTuple

from pipelines.core import vocabulary
from pipelines.producers.switchboard import values
from pipelines.producers.switchboard.measures import FRICTIONS, MODEL_USAGE, SEVERITIES
from pipelines.producers.switchboard.values import (
    AMOUNT,
    COUNT,
    DURATION,
    FLAG,
    NAME,
    PRESENCE,
    SWITCH,
    TEXT,
    TIME,
    Value,
)
from pipelines.warehouse.tables import Holds


class Field(NamedTuple):
    column: str
    path: str  # The dotted path in Switchboard's JSON record.
    kind: Value = TEXT
    is_required: bool = False
    allowed: Collection[str] = ()  # If set, any other value is quarantined.
    holds: Holds | None = None


CLOSE_FIELDS = (
    Field("run_id", "id"),
    Field("status", "status", is_required=True, allowed=vocabulary.STATUSES),
    Field("is_provisional", "provisional", SWITCH),
    Field("is_restarting", "restarting", SWITCH),
    Field("written_at", "writtenAt", TIME),
    Field("received_at", "receivedAt", TIME),
    Field("started_at", "startedAt", TIME, is_required=True),
    Field("finished_at", "finishedAt", TIME, is_required=True),
    Field("restart_until_at", "restartUntil", TIME),
    Field("agent", "agent", NAME),
    Field("model", "model", NAME),
    Field("repository", "repo", NAME),
    Field("requester", "userId", NAME, holds="person"),
    Field("channel", "channelId", NAME, holds="channel"),
    Field("failure_kind", "failure.kind"),
    Field("answer_ending", "answerOutcome.ending"),
    Field("is_reply_ok", "replyOk", FLAG),
    Field("setup_requested", "setup.requested", allowed=vocabulary.REQUESTS),
    Field("setup_reason", "setup.reason"),
    Field("setup_seeding", "setup.seeding", allowed=vocabulary.SEEDINGS),
    Field("setup_backend", "setup.backend", allowed=vocabulary.BACKENDS),
    Field("is_restored", "setup.restored", SWITCH),
    Field("is_reallocated", "setup.reallocated", SWITCH),
    Field("pull_request", "targetPr", values.whole_number(1)),
    Field("review_head", "reviewHead"),
    Field("head_sha", "headSha"),
    Field("verdict", "verdict.verdict", allowed=vocabulary.VERDICTS),
    Field("finding_severities", "verdict.findings", SEVERITIES),
    Field("preset", "profile.preset", NAME),
    Field("machine_class", "profile.machine", NAME),
    Field("identity", "profile.identity", NAME),
    Field("profile_minutes", "profile.minutes", AMOUNT),
    Field("has_route", "route", PRESENCE),
    Field("has_parent", "parentRunId", PRESENCE),
    Field("steps", "stepCount", COUNT),
    Field("events", "eventCount", COUNT),
    Field("tool_calls", "diagnosis.toolCalls", COUNT),
    Field("turns", "usage.turns", COUNT),
    Field("getting_ready_ms", "diagnosis.shape.gettingReadyMs", DURATION),
    Field("thinking_ms", "diagnosis.shape.thinkingMs", DURATION),
    Field("tools_ms", "diagnosis.shape.toolsMs", DURATION),
    Field("finishing_up_ms", "diagnosis.shape.finishingUpMs", DURATION),
    Field("overhead_ms", "diagnosis.shape.overheadMs", DURATION),
    Field("not_recorded_ms", "diagnosis.shape.notRecordedMs", DURATION),
    Field("not_loaded_ms", "diagnosis.shape.notLoadedMs", DURATION),
    Field("usage_by_model", "usage.byModel", MODEL_USAGE),
    Field("frictions", "diagnosis.byCategory", FRICTIONS),
    Field("is_review_posted", "reviewPost.posted", FLAG),
    Field("posted_head", "reviewPost.head"),
)
OBJECT_PATHS = {field.path.rpartition(".")[0] for field in CLOSE_FIELDS}
# Objects that hold only optional measures. A malformed one is treated as absent.
_MEASURES = ("usage", "diagnosis", "diagnosis.shape")


@cache
def object_at(path: str) -> Value:
    """Return the `Value` for the object at ``path``. The empty path is the whole record."""
    prefix = path and f"{path}."
    keys = {}
    for field in CLOSE_FIELDS:
        if field.path.startswith(prefix):
            key, is_deeper, _ = field.path.removeprefix(prefix).partition(".")
            keys[key] = object_at(prefix + key) if is_deeper else field.kind
    return values.measure(values.struct(keys)) if path in _MEASURES else values.struct(keys)


RECORD = object_at("")
