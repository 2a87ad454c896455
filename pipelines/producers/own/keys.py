"""The keys, accepted values and JSON Schema of Closeout's own format."""

from pipelines.core.json import Json
from pipelines.core.run_values import MAX_LABEL_LENGTH, MAX_LABELS
from pipelines.core.vocabulary import BUILT_IN_PRODUCERS, REVIEW_VERDICTS, SEVERITIES
from pipelines.producers.facts import MAX_MEASURE, MAX_SHORT_TEXT_LENGTH

PRODUCER_PATTERN = r"[a-z0-9][a-z0-9_.-]{0,39}"


# Each value, and its accepted spellings in lower case without punctuation.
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
OUTCOME_SPELLINGS = {alias: name for name, text in _OUTCOMES.items() for alias in text.split()}
VERDICT_SPELLINGS = {alias: name for name, text in _VERDICTS.items() for alias in text.split()}


def _key(kind: Json, description: str) -> Json:
    return {**kind, "description": description}


_NAME = {"type": "string", "maxLength": MAX_SHORT_TEXT_LENGTH}
_TIME = {"type": ["string", "number"]}
_AMOUNT = {"type": "number", "minimum": 0, "maximum": MAX_MEASURE}
_COUNT = {**_AMOUNT, "type": "integer"}
_NUMBER = {**_COUNT, "minimum": 1}

USAGE_KEYS = {
    "model": _key(_NAME, "The model that used these tokens."),
    "inputTokens": _key(_COUNT, "Input tokens, excluding cache reads and writes."),
    "outputTokens": _key(_COUNT, "Output tokens, including reasoning."),
    "cacheReadTokens": _key(_COUNT, "Tokens read from the cache."),
    "cacheWriteTokens": _key(_COUNT, "Tokens written to the cache."),
    "dollars": _key(_AMOUNT, "The cost in US dollars. Computed from the tokens if omitted."),
}
RATE_KEYS = {
    "speed": _key(_NAME, "The speed mode, such as fast."),
    "serviceTier": _key(_NAME, "The service tier, such as priority, flex or batch."),
    "inferenceGeo": _key(_NAME, "The inference region, such as us."),
    "webSearches": _key(_COUNT, "Searches that the provider ran and charges for."),
}
REVIEW_KEYS = {
    "verdict": {"enum": list(REVIEW_VERDICTS)},
    "head": _key(_NAME, "The commit that was reviewed."),
    "findings": {"type": "object", "properties": dict.fromkeys(SEVERITIES, _COUNT)},
}
RUN_KEYS = {
    "id": _key({**_NAME, "type": ["string", "integer"]}, "Unique per producer and attempt."),
    "producer": {
        "type": "string",
        "pattern": f"^{PRODUCER_PATTERN}$",
        "not": {"enum": list(BUILT_IN_PRODUCERS)},
        "default": "custom",
    },
    "attempt": _key(_NUMBER, "The attempt number. Each attempt counts as a run."),
    "outcome": {"enum": list(_OUTCOMES)},
    "requestedAt": _key(_TIME, "When the run was requested."),
    "startedAt": _key(_TIME, "When the run started."),
    "finishedAt": _key(_TIME, "ISO 8601 (UTC by default), or epoch seconds or milliseconds."),
    "durationMs": _key(_AMOUNT, "The duration. Defaults to finishedAt minus startedAt."),
    "durationSeconds": _key(_AMOUNT, "The duration in seconds, if there is no durationMs."),
    "errorType": _key(_NAME, "Your code for what went wrong."),
    "agent": _key(_NAME, "The agent's name."),
    "model": _key(_NAME, "The main model. Defaults to the model with the most tokens."),
    "repository": _key(_NAME, "The repository, such as acme/api."),
    "branch": _key(_NAME, "The git branch that the run worked on."),
    "pullRequest": _key(_NUMBER, "The pull request's number."),
    "session": _key(_NAME, "An id that the runs of one session or thread share."),
    "requester": _key(_NAME, "Who requested the run."),
    "surface": _key(_NAME, "Where the run was requested, such as slack."),
    "task": _key(_NAME, "The key of the task that the run worked on."),
    "labels": {
        "type": "object",
        "maxProperties": MAX_LABELS,
        "propertyNames": {"minLength": 1, "maxLength": MAX_LABEL_LENGTH},
        "additionalProperties": {"type": "string", "maxLength": MAX_LABEL_LENGTH},
    },
    "usage": {"type": "array", "items": {"type": "object", "properties": USAGE_KEYS | RATE_KEYS}},
    "review": {"type": "object", "properties": REVIEW_KEYS, "required": ["verdict"]},
}
# A table has the keys of one usage entry and of the review as columns beside the others.
FLAT_KEYS = (*RUN_KEYS, *USAGE_KEYS, *RATE_KEYS, *REVIEW_KEYS, *SEVERITIES)

JSON_SCHEMA = {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "title": "A run, in Closeout's own format",
    "description": "Closeout also accepts these keys in any case, and with _, - or spaces.",
    "type": "object",
    "properties": RUN_KEYS,
    "required": ["id", "outcome"],
    "not": {"required": ["status"]},
    "if": {"properties": {"outcome": {"const": "running"}}},
    "else": {"required": ["finishedAt"]},
}
