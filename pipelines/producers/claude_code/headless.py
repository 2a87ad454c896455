"""``claude -p`` with JSON output, and the GitHub Action's execution file. A run is one result."""

import re
from dataclasses import dataclass, field
from typing import Any

from msgspec import Struct, to_builtins
from msgspec import field as renamed

from pipelines.core.json import Json
from pipelines.ingest.json_text import parse_json
from pipelines.ingest.prose import kept_name
from pipelines.producers.adapter import (
    Adapter,
    Session,
    coding_labels,
    decoder_of,
    digest,
    error_word,
    instant,
)
from pipelines.producers.claude_code.messages import PRODUCER, ApiUsage, Calls, Message, named
from pipelines.producers.facts import MAX_MEASURE, Call, Close, Count, Dollars, Outcome, Usage, Word

_RESUMES_ITS_TOTALS = (2, 1, 277)
_OUT_OF_BUDGET = ("error_max_turns", "error_max_budget_usd")
_KINDS = ("system", "assistant", "user", "result")
_OWN_KEYS = {
    *("uuid", "parent_tool_use_id", "claude_code_version", "mcp_servers", "num_turns"),
    *("total_cost_usd", "total_cost", "modelUsage"),
}
_NOT_IDENTIFYING = ("server_tool_use", "speed", "service_tier", "inference_geo")

Totals = tuple[Usage, ...]


class _ModelUsage(Struct, rename="camel", gc=False):
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    cache_read_input_tokens: Count | None = None
    cache_creation_input_tokens: Count | None = None
    cost_usd: Dollars | None = renamed(default=None, name="costUSD")


class _Line(Struct, gc=False):
    type: str
    subtype: str | None = None
    uuid: Word | None = None
    session_id: Word | None = None
    request_id: Word | None = None
    timestamp: str | None = None
    message: Message | str | None = None
    cwd: str | None = None
    model: Word | None = None
    claude_code_version: str | None = None
    is_error: bool | None = None
    terminal_reason: str | None = None
    duration_ms: Count | None = None
    duration_api_ms: Count | None = None
    usage: ApiUsage | None = None
    total_cost_usd: Dollars | None = None
    total_cost: Dollars | None = None
    model_usage: dict[Word, _ModelUsage] | None = renamed(default=None, name="modelUsage")
    model_usage_since_last_result: dict[Word, _ModelUsage] | None = None


def _recognises(record: Json) -> bool:
    """Other tools, such as Cursor, write the same kinds of line without Claude Code's own keys."""
    if record.get("type") not in _KINDS or "session_id" not in record:
        return False
    usage, message = record.get("usage"), record.get("message")
    return (
        not _OWN_KEYS.isdisjoint(record)
        or (isinstance(usage, dict) and "input_tokens" in usage)
        or (isinstance(message, dict) and "usage" in message)
    )


_decode = decoder_of(
    _Line,
    lambda record: record.get("type") in _KINDS[1:] or record.get("subtype") == "init",
)


@dataclass
class _Conversation:
    """One session's lines so far. A file can hold several sessions, even interleaved."""

    start: _Line | None = None
    earlier: _Line | None = None  # The result before the present run.
    last_at: int | None = None
    opening: tuple[int, str] | None = None  # The present run's first line, and an id from it.
    lines: int = 0
    calls: Calls = field(default_factory=Calls)

    @property
    def has_totals_of_its_own(self) -> bool | None:
        """Whether they begin at nothing when it is resumed; None when the version is not known."""
        version = re.findall(r"[0-9]{1,9}", (self.start and self.start.claude_code_version) or "")
        return tuple(map(int, version[:3])) < _RESUMES_ITS_TOTALS if version else None


class _Stream(Session):
    def __init__(self) -> None:
        super().__init__()
        self._conversations: dict[str, _Conversation] = {}

    def read(self, number: int, line: bytes) -> bool:
        entry = _decode(line)
        if entry is None or entry.session_id is None:
            return False
        if entry.session_id not in self._conversations:
            record = parse_json(line)
            if not (isinstance(record, dict) and _recognises(record)):
                return False
            self._conversations[entry.session_id] = _Conversation()
        talk = self._conversations[entry.session_id]
        is_start = (entry.type, entry.subtype) == ("system", "init")
        if entry.type == "result":
            self._close(number, entry, talk)
        elif is_start or entry.type in ("assistant", "user"):
            at = instant(entry.timestamp, "timestamp")
            if is_start:
                self._start(entry, talk)
            talk.opening = talk.opening or (number, _opening_id(entry))
            talk.last_at, talk.lines = at or talk.last_at, talk.lines + 1
            _note_call(number, entry, talk, at)
        return True

    def end(self) -> None:
        for session_id, talk in self._conversations.items():
            self._leave_open(session_id, talk)

    def _start(self, entry: _Line, talk: _Conversation) -> None:
        if talk.start and talk.calls:  # The process before this one died.
            self._leave_open(entry.session_id or "", talk)
        talk.start = entry

    def _leave_open(self, session_id: str, talk: _Conversation) -> None:
        if talk.opening:
            run = _run(talk.opening[1], session_id, talk)
            run.progress = talk.lines
            self._keep(talk.opening[0], run, talk)

    def _close(self, number: int, result: _Line, talk: _Conversation) -> None:
        figures = result.duration_ms, result.duration_api_ms, result.usage, _dollars(result)
        own_id = result.uuid or f"{result.session_id}:{_stable_digest(*figures)}"
        run = _run(named(own_id), result.session_id or "", talk)
        run.is_final, run.duration_ms = True, result.duration_ms
        run.outcome, run.error_type = _ending(result)
        run.covers += (talk.opening[1],) if talk.opening else ()
        run.retells = None if talk.calls else "one_run"
        _bill(run, result, talk)
        self._keep(number, run, talk)
        # One that crashed has no totals, and the next goes on from those before it.
        if result.model_usage or _dollars(result):
            talk.earlier = result

    def _keep(self, number: int, run: Close, talk: _Conversation) -> None:
        self.facts += [(number, run), *talk.calls.take()]
        talk.opening, talk.last_at, talk.lines = None, None, 0


def _opening_id(entry: _Line) -> str:
    return named(entry.uuid or f"{entry.session_id}:open:{_stable_digest(entry)}")


def _stable_digest(*values: object) -> str:
    """An id is stored, so it must not change when the adapter learns to read another key."""

    def identifying(value: Any) -> Any:
        if isinstance(value, dict):
            return {k: identifying(v) for k, v in value.items() if k not in _NOT_IDENTIFYING}
        return [*map(identifying, value)] if isinstance(value, list | tuple) else value

    return digest(*identifying(to_builtins(values)))


def _note_call(number: int, entry: _Line, talk: _Conversation, at: int | None) -> None:
    message = entry.message
    talk.calls.user_lines += entry.type == "user"
    if isinstance(message, Message) and message.id and message.usage and message.is_from_a_model:
        usage, run_id = message.usage.of(message.model, is_one_call=True), talk.opening
        # Its output count is not the final one, which a result or the transcript has.
        call = Call(
            named(message.id), usage, entry.request_id, run_id and run_id[1], None, at, True
        )
        talk.calls.add(number, entry.uuid, call, message)


def _run(run_id: str, session_id: str, talk: _Conversation) -> Close:
    start = talk.start or _Line("system")
    return Close(
        PRODUCER,
        run_id,
        seen_at=talk.last_at,
        default_agent=PRODUCER,
        model=start.model and kept_name(start.model),
        default_labels=coding_labels(start.cwd, start.claude_code_version),
        conversation=named(session_id),
        covers=talk.calls.ids,
    )


def _ending(result: _Line) -> tuple[Outcome, str | None]:
    subtype, reason = result.subtype or "", result.terminal_reason or "completed"
    if reason.startswith("aborted"):
        return "cancellation", None
    if subtype in _OUT_OF_BUDGET:
        return "timeout", subtype
    if subtype.startswith("error"):
        return "error", error_word(subtype)
    if result.is_error:
        return "error", "api_error" if reason == "completed" else error_word(reason)
    return "success", None


def _bill(run: Close, result: _Line, talk: _Conversation) -> None:
    main_loop = (result.usage or ApiUsage()).of(None, is_one_call=False)
    run.running_total = totals = _totals(result.model_usage, _dollars(result))
    if result.model_usage_since_last_result is not None:
        run.usage = _totals(result.model_usage_since_last_result) or (Usage(cost_usd=0.0),)
    elif not totals:
        dollars, before = _dollars(result), (talk.earlier and talk.earlier.total_cost_usd) or 0
        own = dollars - before if dollars is not None and dollars >= before else dollars
        # A result of nothing but zeros, as after a crash, says less than the lines before it.
        is_telling = main_loop.tokens or own or (own == 0 and not talk.calls)
        run.usage = (main_loop._replace(cost_usd=own),) if is_telling else ()
    elif talk.earlier:
        run.usage = _since(_totals(talk.earlier.model_usage, _dollars(talk.earlier)), totals)
    elif talk.has_totals_of_its_own:
        run.usage = totals
    elif talk.has_totals_of_its_own is None:
        run.least_tokens = min(main_loop.tokens, MAX_MEASURE)


def _dollars(result: _Line) -> float | None:
    return result.total_cost if result.total_cost_usd is None else result.total_cost_usd


def _totals(by_model: dict[str, _ModelUsage] | None, dollars: float | None = None) -> Totals:
    totals = tuple(
        Usage(
            kept_name(model),
            used.input_tokens,
            used.output_tokens,
            used.cache_read_input_tokens,
            used.cache_creation_input_tokens,
            cost_usd=used.cost_usd,
        )
        for model, used in sorted((by_model or {}).items())
    )
    if len(totals) == 1 and totals[0].cost_usd is None:
        return (totals[0]._replace(cost_usd=dollars),)
    return totals


def _since(earlier: Totals, totals: Totals) -> Totals:
    """What was added to the totals. If any counter fell, they were begun again."""
    before = {usage.model: usage for usage in earlier}
    gains = []
    for usage in totals:
        old = before.pop(usage.model, Usage())
        pairs: list[tuple[Any, Any]] = list(zip(usage[1:7], old[1:7], strict=True))
        if any((new or 0) < (was or 0) for new, was in pairs):
            return totals
        gains.append(Usage(usage.model, *(new and new - (was or 0) for new, was in pairs)))
    if before:
        return totals
    return tuple(gain for gain in gains if gain.tokens or gain.cost_usd) or (gains[0],)


HEADLESS = Adapter("Claude Code headless output", _recognises, session=_Stream)
