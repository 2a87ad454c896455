"""Reads ``opencode run --format json``. It has no prompts, so a run has its first answer's id."""

from msgspec import Struct, field

from pipelines.core.json import Json
from pipelines.producers.adapter import (
    Adapter,
    Session,
    advance_run,
    digest,
    make_line_decoder,
    require_value,
)
from pipelines.producers.facts import Call, Close, Dollars, ShortText
from pipelines.producers.opencode.messages import PRODUCER, Error, Milliseconds, Tokens, outcome_of

_TYPES = ("step_start", "step_finish", "text", "reasoning", "tool_use", "error")


class _Part(Struct, gc=False):
    id: ShortText | None = None
    message_id: ShortText | None = field(default=None, name="messageID")
    reason: str | None = None
    cost: Dollars | None = None
    tokens: Tokens | None = None


class _Line(Struct, gc=False):
    type: str
    timestamp: Milliseconds
    session_id: ShortText = field(name="sessionID")
    part: _Part = field(default_factory=_Part)
    error: Error | None = None


def _recognises(record: Json) -> bool:
    has_body = "part" in record or "error" in record
    return record.get("type") in _TYPES and "sessionID" in record and has_body


_decode = make_line_decoder(_Line, _recognises)


class _Stream(Session):
    def __init__(self) -> None:
        super().__init__()
        self._latest: dict[str, tuple[Close, _Line]] = {}  # Each session's run and last line.
        self._runs_by_answer: dict[str | None, Close] = {}

    def read(self, number: int, line: bytes) -> bool:
        entry = _decode(line)
        if entry is None or entry.type not in _TYPES:
            return False
        part, at = entry.part, int(entry.timestamp)
        if entry.type != "error":
            require_value(part.message_id, "part.messageID")
        run = self._run_of(number, entry)
        self._latest[entry.session_id] = run, entry
        advance_run(run, at)
        # A successful stream can end with the answer's text, without its `step_finish`.
        finish = "stop" if entry.type == "text" else part.reason
        error = (entry.error or Error()) if entry.type == "error" else None
        run.outcome, run.error_type = outcome_of(finish, error)
        if part.tokens and (usage := part.tokens.to_usage(part.cost)).tokens:
            call_id = f"{PRODUCER}:{digest(part.message_id, part.id)}"
            # An export or the store has the same call with its model.
            call = Call(call_id, usage, None, run.run_id, called_at=at, is_last_resort=True)
            self.facts.append((number, call))
        return True

    def _run_of(self, number: int, entry: _Line) -> Close:
        """Return the line's run, starting a new run if the session's last one has ended."""
        answer_id = entry.part.message_id
        if answer_id in self._runs_by_answer:
            return self._runs_by_answer[answer_id]
        run, last = self._latest.get(entry.session_id, (None, entry))
        if entry.type == "error":
            has_ended = last.type == "step_finish" and last.part.reason == "stop"
        else:
            has_ended = last.type in ("text", "error") or bool(run and run.outcome)
        if run is None or has_ended:
            run = Close(
                PRODUCER,
                f"{PRODUCER}:{answer_id or f'{entry.session_id}:{int(entry.timestamp)}'}",
                started_at=int(entry.timestamp),
                default_agent=PRODUCER,
                conversation=f"{PRODUCER}:{entry.session_id}",
                # An error before any answer has no id that its prompt could list.
                duplicate_scope=None if answer_id else "conversation",
            )
            self.facts.append((number, run))
        if answer_id:
            self._runs_by_answer[answer_id] = run
        return run


OPENCODE_STREAM = Adapter("OpenCode stream", _recognises, session=_Stream)
