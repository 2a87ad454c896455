"""Turns Claude Code's OpenTelemetry log events into closes and calls. One `prompt.id` is a run.

No event ends a prompt, so each event of the main thread is a close, and the latest one counts.
"""

import re
from collections.abc import Iterator
from contextlib import suppress

from pipelines.core.run_values import FIELDS, MAX_LABELS, normalise_values
from pipelines.core.text import normalise_id
from pipelines.ingest.errors import BadEventError
from pipelines.ingest.prose import sanitize_name
from pipelines.producers.adapter import (
    branch_name,
    coding_labels,
    digest,
    parse_time_ms,
    require_value,
)
from pipelines.producers.billing import billing_mode
from pipelines.producers.claude_code.messages import PRODUCER, prefixed_id
from pipelines.producers.facts import Call, Close, Label, Usage
from pipelines.producers.otlp.attributes import Attributes
from pipelines.producers.otlp.conventions import first_id, run_values

SCOPE = "com.anthropic.claude_code.events"
EVENT_PREFIX = "claude_code."

_EVENTS = ("user_prompt", "api_request", "assistant_response", "api_error")
_TOKENS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_creation_tokens")
_READ_NAMES = {
    *("event.name", "event.timestamp", "event.sequence", "session.id", "prompt.id", "message.uuid"),
    *("user.email", "command_name", "query_source", "request_id", "model", "speed"),
    *(*_TOKENS, "cost_usd", "cost_usd_micros"),
}
_MAIN_THREAD = re.compile(r"(sdk|repl_main_thread|main)(:|$)")
# OpenTelemetry's own resource attributes describe the machine or the account, and are not labels.
_NOT_A_LABEL = re.compile(
    r"(service|host|os|wsl|process|telemetry|container|k8s|cloud|terminal|app|session|organization"
    r"|user|enduser|vcs|closeout)\."
)


def is_read(key: str) -> bool:
    """Whether Closeout reads this attribute. All others, including prompts, are dropped."""
    return key in _READ_NAMES


def resource_values(resource: Attributes) -> dict[str, str]:
    """Return the fields and labels that `OTEL_RESOURCE_ATTRIBUTES` set, skipping invalid ones."""
    values: dict[str, str] = {}
    for key, value in sorted(resource.items()):
        if not _NOT_A_LABEL.match(key) and len(values) < MAX_LABELS:
            with suppress(ValueError):
                values |= normalise_values({sanitize_name(key): sanitize_name(str(value))})
    with suppress(BadEventError):
        values |= run_values(resource)
    return values


def read_event(event: Attributes, at: int | None, values: dict[str, str]) -> Iterator[Close | Call]:
    """Yield an event's call and close, if any. ``values`` are its resource's fields and labels."""
    name = str(event["event.name"]).removeprefix(EVENT_PREFIX)
    if name not in _EVENTS:
        return
    at = require_value(at or parse_time_ms(event.get("event.timestamp"), "event.timestamp"), "time")
    prompt, session = first_id(event, "prompt.id"), first_id(event, "session.id")
    run_id = prompt and prefixed_id(f"prompt:{prompt}")
    # Events lack a session id when the settings turn it off.
    conversation = prefixed_id(session) if session else run_id
    requester = values.get("requester") or normalise_id(event.short_name("user.email") or "")
    is_main = bool(_MAIN_THREAD.match(event.text("query_source") or "main"))
    if name == "api_request":
        usage, request_id = _usage_of(event), first_id(event, "request_id")
        own_id = request_id or digest(conversation, at, event.text("event.sequence"), usage[:5])
        call = Call(prefixed_id(f"log-{own_id}"), usage, request_id, run_id, conversation, at)
        call.log_thread, call.requester = "main" if is_main else "other", requester or None
        yield call
    if not (run_id and is_main):
        return
    close = Close(
        PRODUCER,
        run_id,
        progress=_EVENTS.index(name),  # An answer can have the same time as its request.
        has_optional_outcome=True,
        seen_at=at,
        agent=values.get("agent"),
        default_agent=PRODUCER,
        repository=values.get("repository"),
        pull_request=int(number) if (number := values.get("pullRequest", "")).isdecimal() else None,
        branch=branch_name(values.get("branch")),
        requester=requester or None,
        task=values.get("task"),
        labels=tuple(Label(*pair) for pair in sorted(values.items()) if pair[0] not in FIELDS),
        default_labels=coding_labels(None, sanitize_name(event.text("service.version") or "")),
        conversation=conversation,
        log_event="model",
    )
    if name == "user_prompt":
        close.started_at = at
        close.log_event = "command" if event.text("command_name") else "prompt"
        if uuid := first_id(event, "message.uuid"):  # The id of the transcript's run.
            close.included_call_ids = (prefixed_id(uuid),)
    elif name == "assistant_response":
        close.outcome = "success"
    elif name == "api_error":
        close.outcome, close.error_type = "error", "api_error"
    yield close


def _usage_of(event: Attributes) -> Usage:
    """Return a request's usage. A cost of 0 is not stated, so Closeout prices those tokens."""
    input_tokens, output, cache_read, cache_write = map(event.count, _TOKENS)
    micros = event.number("cost_usd_micros")
    return Usage(
        event.short_name("model"),
        input_tokens,
        output,
        cache_read,
        cache_write,
        cost_usd=event.number("cost_usd") or (micros and micros / 10**6),
        is_one_call=True,
        speed=billing_mode(event.mode("speed")),
    )
