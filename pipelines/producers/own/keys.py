"""The keys and words of Closeout's own format, and its JSON Schema."""

from pipelines.core.json import Json
from pipelines.core.run_values import LONGEST_LABEL, MOST_LABELS
from pipelines.core.vocabulary import BUILT_IN_PRODUCERS, REVIEW_VERDICTS, SEVERITIES
from pipelines.producers.facts import LONGEST_WORD, MAX_MEASURE

PRODUCER_PATTERN = r"[a-z0-9][a-z0-9_.-]{0,39}"


# Each word, and its spellings in lower case without punctuation.
_OUTCOMES = {
    "success": "success succeeded successful ok pass passed completed complete done",
    "failure": "failure failed fail",
    "error": "error errored crashed",
    "timeout": "timeout timedout",
    "cancellation": "cancellation cancelled canceled aborted",
    "running": "running started inprogress",
}
_VERDICTS = {
    "approved": "approved approve",
    "changes_requested": "changesrequested requestchanges",
    "commented": "commented comment",
}
OUTCOME_SPELLINGS = {other: word for word, others in _OUTCOMES.items() for other in others.split()}
VERDICT_SPELLINGS = {other: word for word, others in _VERDICTS.items() for other in others.split()}


def _key(kind: Json, description: str) -> Json:
    return {**kind, "description": description}


_WORD = {"type": "string", "maxLength": LONGEST_WORD}
_TIME = {"type": ["string", "number"]}
_AMOUNT = {"type": "number", "minimum": 0, "maximum": MAX_MEASURE}
_COUNT = {**_AMOUNT, "type": "integer"}
_NUMBER = {**_COUNT, "minimum": 1}

USAGE_KEYS = {
    "model": _key(_WORD, "The model."),
    "inputTokens": _key(_COUNT, "Without those read from or written to the cache."),
    "outputTokens": _key(_COUNT, "With reasoning."),
    "cacheReadTokens": _key(_COUNT, "Read from the cache."),
    "cacheWriteTokens": _key(_COUNT, "Written to the cache."),
    "dollars": _key(_AMOUNT, "Without it, the tokens are priced."),
}
RATE_KEYS = {
    "speed": _key(_WORD, "Such as fast."),
    "serviceTier": _key(_WORD, "Such as priority, flex or batch."),
    "inferenceGeo": _key(_WORD, "Such as us."),
    "webSearches": _key(_COUNT, "Searches that the provider ran and charges for."),
}
REVIEW_KEYS = {
    "verdict": {"enum": list(REVIEW_VERDICTS)},
    "head": _key(_WORD, "The commit that was reviewed."),
    "findings": {"type": "object", "properties": dict.fromkeys(SEVERITIES, _COUNT)},
}
RUN_KEYS = {
    "id": _key({**_WORD, "type": ["string", "integer"]}, "With producer and attempt, the run."),
    "producer": {
        "type": "string",
        "pattern": f"^{PRODUCER_PATTERN}$",
        "not": {"enum": list(BUILT_IN_PRODUCERS)},
        "default": "custom",
    },
    "attempt": _key(_NUMBER, "Each attempt is a run."),
    "outcome": {"enum": list(_OUTCOMES)},
    "requestedAt": _key(_TIME, "When it was asked for."),
    "startedAt": _key(_TIME, "When it began to work."),
    "finishedAt": _key(_TIME, "ISO 8601, UTC without a zone; or epoch seconds or milliseconds."),
    "durationMs": _key(_AMOUNT, "By default from startedAt to finishedAt."),
    "errorType": _key(_WORD, "Your word for what went wrong."),
    "agent": _key(_WORD, "The agent's name."),
    "model": _key(_WORD, "Its main model. By default the one with most tokens."),
    "repository": _key(_WORD, "Such as acme/api."),
    "pullRequest": _key(_NUMBER, "Its number."),
    "requester": _key(_WORD, "Who asked for it."),
    "surface": _key(_WORD, "Where it was asked for."),
    "task": _key(_WORD, "The key of the task that it worked on."),
    "labels": {
        "type": "object",
        "maxProperties": MOST_LABELS,
        "propertyNames": {"minLength": 1, "maxLength": LONGEST_LABEL},
        "additionalProperties": {"type": "string", "maxLength": LONGEST_LABEL},
    },
    "usage": {"type": "array", "items": {"type": "object", "properties": USAGE_KEYS | RATE_KEYS}},
    "review": {"type": "object", "properties": REVIEW_KEYS, "required": ["verdict"]},
}
# A table has the keys of one usage entry and of the review as columns beside the others.
FLAT_KEYS = (*RUN_KEYS, *USAGE_KEYS, *RATE_KEYS, *REVIEW_KEYS, *SEVERITIES)

JSON_SCHEMA = {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "title": "A run, in Closeout's own format",
    "description": "The plain spelling. Closeout also reads keys in any case, with _, - or spaces.",
    "type": "object",
    "properties": RUN_KEYS,
    "required": ["id", "outcome"],
    "not": {"required": ["status"]},
    "if": {"properties": {"outcome": {"const": "running"}}},
    "else": {"required": ["finishedAt"]},
}
