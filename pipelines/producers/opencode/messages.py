"""Turns the messages of an OpenCode session into runs and calls, for exports and the store."""

import re
from collections.abc import Iterable, Iterator
from typing import Annotated

from msgspec import Meta, Struct, field

from pipelines.core.times import EARLIEST_MS, END_MS
from pipelines.ingest.prose import sanitize_name
from pipelines.producers.adapter import advance_run, coding_labels, digest, error_code, new_turn
from pipelines.producers.facts import (
    MAX_MEASURE,
    Call,
    Close,
    Count,
    Dollars,
    Fact,
    Outcome,
    ShortText,
    Usage,
)

PRODUCER = "opencode"
_LAST_VERSION_WITH_REASONING_IN_OUTPUT = (1, 3, 15)
_CANCELLATIONS = ("MessageAbortedError", "aborted")
_FAILED_FINISHES = ("error", "length", "content-filter")

Milliseconds = Annotated[float, Meta(ge=EARLIEST_MS, lt=END_MS)]


class _Cache(Struct, gc=False):
    read: Count = 0
    write: Count = 0


class Tokens(Struct, gc=False):
    input: Count = 0
    output: Count = 0
    reasoning: Count = 0
    cache: _Cache = field(default_factory=_Cache)
    total: Count | None = None

    def to_usage(self, cost: float | None, version: str | None = None) -> Usage:
        """Return the usage with reasoning in its output. A cost of 0 counts as not stated."""
        read, write = self.cache.read, self.cache.write
        if self.total:
            has_reasoning = self.total == self.input + self.output + read + write
        else:
            numbers = tuple(map(int, re.findall(r"[0-9]{1,9}", version or "")[:3]))
            is_old = (0, 0, 1) <= numbers <= _LAST_VERSION_WITH_REASONING_IN_OUTPUT
            has_reasoning = is_old and self.output >= self.reasoning
        output = min(self.output + (0 if has_reasoning else self.reasoning), MAX_MEASURE)
        usage = Usage(None, self.input, output, read, write, None, cost or None, is_one_call=True)
        return usage if usage.tokens or cost else Usage()


class Error(Struct, gc=False):
    name: str | None = None
    type: str | None = None  # Version 2's name.


class Part(Struct, gc=False):
    type: str | None = None
    synthetic: bool | None = None


class _Times(Struct, gc=False):
    created: Milliseconds
    completed: Milliseconds | None = None


class _Model(Struct, gc=False):
    id: ShortText | None = None
    provider: ShortText | None = field(default=None, name="providerID")


class _Path(Struct, gc=False):
    cwd: str | None = None


class Message(Struct, gc=False):
    """A message of either version. Version 2 has `type` and `model`, and names no parent."""

    time: _Times
    id: ShortText = ""
    session_id: ShortText | None = field(default=None, name="sessionID")
    parent_id: ShortText | None = field(default=None, name="parentID")
    role: str | None = None
    type: str | None = None
    mode: str | None = None
    model_id: ShortText | None = field(default=None, name="modelID")
    provider: ShortText | None = field(default=None, name="providerID")
    model: _Model | None = None
    path: _Path | None = None
    finish: str | None = None
    error: Error | None = None
    cost: Dollars | None = None
    tokens: Tokens | None = None
    parts: list[Part] = []

    @property
    def is_prompt(self) -> bool:
        """Whether a person wrote it. OpenCode writes user messages too, such as to compact."""
        is_own = self.parts and all(p.synthetic or p.type == "compaction" for p in self.parts)
        return (self.role or self.type) == "user" and not is_own


class SessionInfo(Struct, gc=False):
    id: ShortText
    parent_id: ShortText | None = field(default=None, name="parentID")
    directory: str | None = None
    version: str | None = None


def outcome_of(finish: str | None, error: Error | None) -> tuple[Outcome | None, str | None]:
    """Return the outcome and error type that a run's last answer implies, if any."""
    if error:
        name = error.name or error.type
        is_cancelled = name in _CANCELLATIONS
        return (
            ("cancellation", None) if is_cancelled else ("error", error_code(name) or "api_error")
        )
    if finish in _FAILED_FINISHES:
        return "error", finish
    return "success" if finish == "stop" else None, None


def session_facts(
    session: SessionInfo, messages: Iterable[tuple[int, Message]]
) -> Iterator[tuple[int, Fact]]:
    """Yield the session's calls and runs. A subagent's session has only calls, for its parent."""
    runs: dict[str | None, tuple[int, Close]] = {}
    latest = None
    for number, message in sorted(messages, key=lambda pair: (pair[1].time.created, pair[0])):
        if message.is_prompt and not session.parent_id:
            latest = new_turn(PRODUCER, message.id, session.id, int(message.time.created))
            latest.default_labels = coding_labels(session.directory, session.version)
            runs[message.id] = number, latest
        elif message.tokens or (message.role or message.type) == "assistant":
            run = runs[message.parent_id][1] if message.parent_id in runs else latest
            call = _call_of(message, session, run)
            if run:
                _add_answer(run, message, call, is_direct=message.parent_id in (None, *runs))
                run.default_labels = run.default_labels or coding_labels(
                    message.path.cwd if message.path else None, None
                )
            if run or call.usage.tokens:
                yield number, call
    yield from runs.values()


def _call_of(answer: Message, session: SessionInfo, run: Close | None) -> Call:
    """Return the answer's call, with an id that a fork's copy of the answer shares."""
    model = answer.model or _Model(answer.model_id, answer.provider)
    tokens = answer.tokens or Tokens()
    usage = tokens.to_usage(answer.cost, session.version)._replace(
        model=model.id and sanitize_name(model.id), provider=error_code(model.provider)
    )
    # Without tokens, the time and model alone could match another person's answer.
    size = (tokens.input, tokens.cache) if usage.tokens else run and run.started_at
    return Call(
        f"{PRODUCER}:{digest(answer.time.created, model.id, size, usage.output_tokens)}",
        usage,
        run_id=run.run_id if run else None,
        conversation=f"{PRODUCER}:{session.parent_id or session.id}",
        called_at=int(answer.time.created),
        thread=session.id if session.parent_id else None,
    )


def _add_answer(run: Close, answer: Message, call: Call, *, is_direct: bool) -> None:
    """Update the run with an answer to its prompt, or to a message that OpenCode wrote later."""
    # A fork's copy of the run shares the call's id, and a stream is named after the answer's id.
    run.included_call_ids += (call.call_id, f"{PRODUCER}:{answer.id}")
    is_shell_command = not (is_direct or call.usage.tokens or answer.error)
    if is_shell_command or "compaction" in (answer.mode, answer.type):
        return
    advance_run(run, int(answer.time.completed or answer.time.created))
    run.outcome, run.error_type = outcome_of(answer.finish, answer.error)
    run.progress += run.outcome is not None
