"""Reads ``codex exec --json``. Each turn is a run. Turns have no id, model or timestamp."""

from collections import Counter
from typing import Any

from msgspec import Struct

from pipelines.core.json import Json
from pipelines.ingest.errors import BadEventError
from pipelines.producers.adapter import Adapter, Session, digest, make_line_decoder, require_value
from pipelines.producers.codex.tokens import PRODUCER, Tokens, prefixed_id
from pipelines.producers.facts import Close, ShortText

_KINDS = ("thread.", "turn.", "item.")


class _Line(Struct, gc=False):
    type: str
    thread_id: ShortText | None = None
    usage: Tokens | None = None
    error: Any = None
    item: Any = None
    message: Any = None


class _Turn(Struct):
    line: int
    # Provisional ids: the first from the thread, the second from the turn's first item too.
    open_ids: list[str]
    lines: int = 0
    items_digest: str = ""


def _recognises(record: Json) -> bool:
    return isinstance(kind := record.get("type"), str) and kind.startswith(_KINDS)


_decode = make_line_decoder(_Line, _recognises)


class _Exec(Session):
    def __init__(self) -> None:
        super().__init__()
        self._thread: str | None = None
        self._turn: _Turn | None = None
        self._failures: Counter[object] = Counter()

    def read(self, number: int, line: bytes) -> bool:
        entry = _decode(line)
        if entry and entry.type == "error" and self._turn:
            self._turn.items_digest = digest(self._turn.items_digest, entry.message)
        if entry is None or not entry.type.startswith(_KINDS):
            return False
        if entry.type == "thread.started":
            self.end()
            self._thread = None  # If the next statement raises, do not keep the previous thread.
            self._thread = prefixed_id(require_value(entry.thread_id, "thread_id"))
        elif entry.type == "turn.started":
            self.end()
            self._turn = _Turn(number, [f"{self._require_thread()}:open"])
        elif entry.type in ("turn.completed", "turn.failed"):
            self._close_turn(number, entry)
        elif turn := self._turn:
            turn.lines, turn.items_digest = turn.lines + 1, digest(turn.items_digest, entry.item)
            if turn.lines == 1:
                turn.open_ids.append(f"{turn.open_ids[0]}:{digest(entry.item)}")
        return True

    def end(self) -> None:
        if turn := self._turn:
            # With no item yet, only `origin` separates a killed turn from another turn's start.
            run = self._new_run(turn.open_ids[-1] if turn.lines else f"{self._thread}:started")
            run.progress, run.included_call_ids = turn.lines, tuple(turn.open_ids[:1])
            self.facts.append((turn.line, run))
        self._turn = None

    def _require_thread(self) -> str:
        if self._thread is None:
            raise BadEventError("the turn has no thread.started line before it")
        return self._thread

    def _close_turn(self, number: int, entry: _Line) -> None:
        """Emit a completed or failed turn, with an id hashed from its last line."""
        run = self._new_run(
            f"{self._require_thread()}:{digest(entry.type, entry.usage, entry.error)}"
        )
        run.is_final, run.included_call_ids = True, tuple(self._turn.open_ids if self._turn else ())
        if entry.type == "turn.completed":
            run.outcome = "success"
        else:
            run.outcome, run.error_type = "error", "turn_failed"
            # A retry loop that appends to one file can fail twice with the very same lines.
            content = run.run_id, self._turn and self._turn.items_digest
            self._failures[content] += 1
            run.content_digest = digest(content[1], self._failures[content])
        if entry.usage:
            run.running_total = (entry.usage.to_usage(None, is_one_call=False),)
        self.facts.append((number, run))
        self._turn = None

    def _new_run(self, run_id: str) -> Close:
        return Close(
            PRODUCER,
            run_id,
            default_agent=PRODUCER,
            conversation=self._thread,
            duplicate_scope="conversation",
            origin=digest(self._thread, self.file_name, self._turn.line) if self._turn else None,
        )


EXEC = Adapter("Codex exec output", _recognises, session=_Exec)
