"""Reads ``claude -p`` JSON output and the GitHub Action's execution file. Each result is a run."""

import re
from typing import Any

from msgspec import Struct, field, to_builtins
from msgspec.structs import astuple

from pipelines.core.json import Json
from pipelines.ingest.json_text import parse_json
from pipelines.ingest.prose import sanitize_name
from pipelines.producers.adapter import (
    Adapter,
    Session,
    coding_labels,
    digest,
    error_code,
    make_line_decoder,
    parse_time_ms,
)
from pipelines.producers.claude_code.messages import PRODUCER, ApiUsage, Calls, Message, prefixed_id
from pipelines.producers.facts import (
    MAX_MEASURE,
    Call,
    Close,
    Count,
    Dollars,
    Outcome,
    ShortText,
    Usage,
)

_FIRST_CUMULATIVE_VERSION = (2, 1, 277)  # Earlier versions count from zero in a resumed session.
_LIMIT_ERRORS = ("error_max_turns", "error_max_budget_usd")
_KINDS = ("system", "assistant", "user", "result")
_CLAUDE_CODE_KEYS = {
    *("uuid", "parent_tool_use_id", "claude_code_version", "mcp_servers", "num_turns"),
    *("total_cost_usd", "total_cost", "modelUsage"),
}
_NOT_IDENTIFYING = ("server_tool_use", "speed", "service_tier", "inference_geo")

Totals = tuple[Usage, ...]


class _ModelUsage(Struct, rename="camel", gc=False):  # The counts are in the order of Usage.
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    cache_read_input_tokens: Count | None = None
    cache_creation_input_tokens: Count | None = None
    cost_usd: Dollars | None = field(default=None, name="costUSD")


class _Line(Struct, gc=False):
    type: str
    subtype: str | None = None
    uuid: ShortText | None = None
    session_id: ShortText | None = None
    request_id: ShortText | None = None
    parent_tool_use_id: ShortText | None = None
    timestamp: str | None = None
    message: Message | str | None = None
    cwd: str | None = None
    model: ShortText | None = None
    claude_code_version: str | None = None
    is_error: bool | None = None
    terminal_reason: str | None = None
    duration_ms: Count | None = None
    duration_api_ms: Count | None = None
    usage: ApiUsage | None = None
    total_cost_usd: Dollars | None = None
    total_cost: Dollars | None = None
    model_usage: dict[ShortText, _ModelUsage] | None = field(default=None, name="modelUsage")
    model_usage_since_last_result: dict[ShortText, _ModelUsage] | None = None

    @property
    def dollars(self) -> float | None:
        return self.total_cost if self.total_cost_usd is None else self.total_cost_usd


def _recognises(record: Json) -> bool:
    """Whether Claude Code wrote the line. Cursor's lines are similar, but lack these keys."""
    if record.get("type") not in _KINDS or "session_id" not in record:
        return False
    usage, message = record.get("usage"), record.get("message")
    return (
        not _CLAUDE_CODE_KEYS.isdisjoint(record)
        or (isinstance(usage, dict) and "input_tokens" in usage)
        or (isinstance(message, dict) and "usage" in message)
    )


def _is_needed(record: Json) -> bool:
    return record.get("type") in _KINDS[1:] or record.get("subtype") == "init"


_decode = make_line_decoder(_Line, _is_needed)


class _Stream(Session):
    """Routes each line to its conversation. A file can interleave conversations."""

    def __init__(self) -> None:
        super().__init__()
        self._conversations: dict[str, _Conversation] = {}

    def read(self, number: int, line: bytes) -> bool:
        entry = _decode(line)
        if entry is None or entry.session_id is None:
            return False
        if entry.session_id not in self._conversations:
            if not (isinstance(record := parse_json(line), dict) and _recognises(record)):
                return False
            self._conversations[entry.session_id] = _Conversation(
                prefixed_id(entry.session_id), self
            )
        self._conversations[entry.session_id].read(number, entry)
        return True

    def end(self) -> None:
        for conversation in self._conversations.values():
            conversation.emit_unfinished_run()


class _Conversation(Struct):
    """Splits one conversation's lines into runs and calls."""

    id: str
    stream: Session
    init: _Line | None = None
    last_result: _Line | None = None  # The latest result that had totals.
    # The rest describe the current run.
    opening: tuple[int, str] | None = None  # Its first line's number, and an id from that line.
    last_at: int | None = None
    lines: int = 0
    calls: Calls = field(default_factory=Calls)

    def read(self, number: int, entry: _Line) -> None:
        is_init = (entry.type, entry.subtype) == ("system", "init")
        if entry.type == "result":
            self._close_run(number, entry)
        if not (is_init or entry.type in ("assistant", "user")):
            return
        at, message = parse_time_ms(entry.timestamp, "timestamp"), entry.message
        if is_init:
            if self.init and self.calls:  # The process before this one died.
                self.emit_unfinished_run()
            self.init = entry
        if self.opening is None:
            self.opening = (
                number,
                prefixed_id(entry.uuid or f"{entry.session_id}:open:{_digest(entry)}"),
            )
        self.last_at, self.lines = at or self.last_at, self.lines + 1
        self.calls.user_lines += entry.type == "user"
        if isinstance(message, Message) and message.id and (usage := message.billed_usage()):
            call = Call(
                prefixed_id(message.id), usage, entry.request_id, self.opening[1], called_at=at
            )
            # Only a result or the transcript has the final output count.
            call.is_last_resort, call.thread = True, entry.parent_tool_use_id
            self.calls.add(number, entry.uuid, call, message)

    def emit_unfinished_run(self) -> None:
        if self.opening:
            self._emit_run(*self.opening, progress=self.lines)

    def _close_run(self, number: int, result: _Line) -> None:
        """End the current run with the outcome and usage of its result line."""
        figures = result.duration_ms, result.duration_api_ms, result.usage, result.dollars
        run_id = prefixed_id(result.uuid or f"{result.session_id}:{_digest(*figures)}")
        opening, has_calls = self.opening, bool(self.calls)
        run = self._emit_run(number, run_id)
        run.is_final, run.duration_ms = True, result.duration_ms
        run.outcome, run.error_type = _outcome_of(result)
        run.included_call_ids += (opening[1],) if opening else ()
        run.duplicate_scope = None if has_calls else "one_run"
        self._set_usage(run, result, has_calls=has_calls)
        # A run that crashed has no totals, and the next run's continue from those before it.
        if result.model_usage or result.dollars:
            self.last_result = result

    def _emit_run(self, number: int, run_id: str, progress: int = 0) -> Close:
        """Add the current run and its calls to the facts, and start the next run."""
        init = self.init or _Line("system")
        run = Close(
            PRODUCER,
            run_id,
            progress=progress,
            seen_at=self.last_at,
            default_agent=PRODUCER,
            model=init.model and sanitize_name(init.model),
            default_labels=coding_labels(init.cwd, init.claude_code_version),
            conversation=self.id,
            included_call_ids=self.calls.ids,
        )
        self.stream.facts += [(number, run), *self.calls.take()]
        self.opening, self.last_at, self.lines = None, None, 0
        return run

    def _set_usage(self, run: Close, result: _Line, *, has_calls: bool) -> None:
        """Set the run's share of the conversation's running totals, if the file shows it."""
        earlier, dollars = self.last_result, result.dollars
        version = re.findall(r"[0-9]{1,9}", (self.init and self.init.claude_code_version) or "")
        main_loop = (result.usage or ApiUsage()).to_usage(None, is_one_call=False)
        run.running_total = totals = _totals(result.model_usage, dollars)
        if result.model_usage_since_last_result is not None:
            run.usage = _totals(result.model_usage_since_last_result) or (Usage(cost_usd=0.0),)
        elif not totals:
            prior_cost = (earlier and earlier.total_cost_usd) or 0
            run_cost = (
                dollars - prior_cost if dollars is not None and dollars >= prior_cost else dollars
            )
            # After a crash the result is all zeros, so the calls are the better source.
            if main_loop.tokens or run_cost or (run_cost == 0 and not has_calls):
                run.usage = (main_loop._replace(cost_usd=run_cost),)
        elif earlier:
            run.usage = _usage_since(_totals(earlier.model_usage, earlier.dollars), totals)
        elif not version:
            run.min_tokens = min(main_loop.tokens, MAX_MEASURE)
        elif tuple(map(int, version[:3])) < _FIRST_CUMULATIVE_VERSION:
            run.usage = totals


def _digest(*values: object) -> str:
    """Hash values into a stored id, ignoring the keys that the adapter began to read later."""

    def id_fields(value: Any) -> Any:
        if isinstance(value, dict):
            return {k: id_fields(v) for k, v in value.items() if k not in _NOT_IDENTIFYING}
        return [*map(id_fields, value)] if isinstance(value, list | tuple) else value

    return digest(*id_fields(to_builtins(values)))


def _outcome_of(result: _Line) -> tuple[Outcome, str | None]:
    """Return a result's outcome and error type."""
    subtype, reason = result.subtype or "", result.terminal_reason or "completed"
    if reason.startswith("aborted"):
        return "cancellation", None
    if subtype in _LIMIT_ERRORS:
        return "timeout", subtype
    if subtype.startswith("error"):
        return "error", error_code(subtype)
    if result.is_error:
        return "error", "api_error" if reason == "completed" else error_code(reason)
    return "success", None


def _totals(by_model: dict[str, _ModelUsage] | None, dollars: float | None = None) -> Totals:
    """Return a result's usage per model. ``dollars`` is the fallback cost of a single model."""
    totals = tuple(
        Usage(sanitize_name(model), *astuple(usage)[:4])._replace(cost_usd=usage.cost_usd)
        for model, usage in sorted((by_model or {}).items())
    )
    if len(totals) == 1 and totals[0].cost_usd is None:
        return (totals[0]._replace(cost_usd=dollars),)
    return totals


def _usage_since(earlier: Totals, totals: Totals) -> Totals:
    """Return the usage added since ``earlier``, or all of ``totals`` if a counter was reset."""
    before = {usage.model: usage for usage in earlier}
    gains = []
    for usage in totals:
        old = before.pop(usage.model, Usage())
        pairs: list[tuple[Any, Any]] = list(zip(usage[1:7], old[1:7], strict=True))
        if any((new or 0) < (prior or 0) for new, prior in pairs):
            return totals
        gains.append(Usage(usage.model, *(new and new - (prior or 0) for new, prior in pairs)))
    if before:
        return totals
    return tuple(gain for gain in gains if gain.tokens or gain.cost_usd) or (gains[0],)


HEADLESS = Adapter("Claude Code headless output", _recognises, session=_Stream)
