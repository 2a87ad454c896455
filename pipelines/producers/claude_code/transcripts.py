"""Reads the transcripts in ``~/.claude/projects``. A run lasts from one prompt to the next."""

import re
from typing import Any

from msgspec import Struct

from pipelines.core.json import Json
from pipelines.producers.adapter import (
    Adapter,
    Session,
    advance_run,
    branch_name,
    coding_labels,
    error_code,
    make_line_decoder,
    repository_from_url,
    require_time_ms,
    require_value,
)
from pipelines.producers.claude_code.messages import PRODUCER, Calls, Message, prefixed_id
from pipelines.producers.facts import Call, Close, Count, Number, Outcome, ShortText

_INTERRUPTION = "[Request interrupted by user"
_COMMAND = re.compile(r"<(command-name|command-message|bash-input)>|/[\w:-]+(\s|$)")
_COMMAND_OUTPUTS = ("<local-command-", "<bash-stdout>", "<bash-stderr>", "<user-memory-input>")
_METADATA_TYPES = ("summary", "file-history-snapshot")
_TRUNKS = ("main", "master")


class _Line(Struct, rename="camel", gc=False):
    type: str
    subtype: str | None = None
    uuid: ShortText | None = None
    session_id: ShortText | None = None
    prompt_id: ShortText | None = None
    request_id: ShortText | None = None
    agent_id: ShortText | None = None
    timestamp: str | None = None
    message: Message | None = None
    cwd: str | None = None
    version: str | None = None
    git_branch: str | None = None
    pr_number: Number | None = None
    pr_repository: str | None = None
    duration_ms: Count | None = None
    error: Any = None
    is_meta: bool | None = None
    is_sidechain: bool | None = None
    is_compact_summary: bool | None = None
    is_api_error_message: bool | None = None


def _recognises(record: Json) -> bool:
    kind = record.get("type")
    if "messageId" in record and "message" in record:  # Gemini CLI's list of past prompts.
        return False
    return isinstance(kind, str) and ("sessionId" in record or kind in _METADATA_TYPES)


def _is_needed(record: Json) -> bool:
    kinds = ("user", "assistant", "pr-link")
    return record.get("type") in kinds or record.get("subtype") == "turn_duration"


_decode = make_line_decoder(_Line, _is_needed)


class _Transcript(Session):
    def __init__(self) -> None:
        super().__init__()
        self._run: tuple[int, Close] | None = None
        # A command starts a run only if the model answers it: a skill does, /model does not.
        self._command: tuple[int, Close] | None = None
        self._subagent_prompt: str | None = None
        self._calls = Calls()
        self._linked: set[tuple[str, int]] = set()
        self._runs_by_branch: dict[tuple[object, str | None], list[Close]] = {}

    def read(self, number: int, line: bytes) -> bool:
        entry = _decode(line)
        if entry is None or entry.session_id is None:
            return False
        if entry.type == "assistant":
            self._read_answer(number, entry, require_value(entry.message, "message"))
        elif entry.type == "user":
            self._calls.user_lines += 1
            self._read_user_line(number, entry, require_value(entry.message, "message"))
        elif entry.type == "pr-link":
            self._link_pull_request(entry)
        elif entry.subtype == "turn_duration" and not entry.is_sidechain:
            run = self._advance_run(number, entry, None)
            run.outcome, run.duration_ms = run.outcome or "success", entry.duration_ms
            run.seen_at = run.seen_at or _time(entry)
        return True

    def end(self) -> None:
        if self._run:
            self._runs_by_branch.setdefault(_place(self._run[1]), []).append(self._run[1])
        self.facts += filter(None, [self._run, *self._calls.take()])
        self._run = None

    def _read_user_line(self, number: int, entry: _Line, message: Message) -> None:
        """Handle a user line: a prompt, command, interruption or tool result."""
        if entry.is_sidechain:
            self._subagent_prompt = entry.prompt_id
        if entry.is_sidechain or entry.is_meta or entry.is_compact_summary:
            return
        texts, at = _texts(message), _time(entry)
        if texts is None:
            self._advance_run(number, entry, at)
        elif any(text.startswith(_INTERRUPTION) for text in texts):
            if self._command is None:  # An interrupted command never reached the model.
                run = self._advance_run(number, entry, at)
                run.outcome, run.error_type = "cancellation", None
            self._command = None
        elif any(text.startswith(_COMMAND_OUTPUTS) for text in texts):
            self._command = None
        elif any(map(_COMMAND.match, texts)):
            self._command = number, _run_from_prompt(entry, at)
        else:
            self._start_run((number, _run_from_prompt(entry, at)))

    def _read_answer(self, number: int, entry: _Line, message: Message) -> None:
        """Record an assistant line's call, and update its run's outcome."""
        # Claude Code writes synthetic answers, sometimes when a session is resumed days later.
        if not (message.is_from_a_model or entry.is_api_error_message):
            return
        at, message_id = _time(entry), require_value(message.id or entry.uuid, "message.id")
        if entry.is_sidechain:
            run_id = _prompt_key(self._subagent_prompt)
        else:
            if self._command:
                self._start_run(self._command)
            run = self._advance_run(number, entry, at)
            run_id, run.duration_ms = run.run_id, None  # An earlier duration is now stale.
            if run.outcome != "cancellation":
                run.outcome, run.error_type = _outcome_of(entry, message)
        if usage := message.billed_usage():
            call = Call(
                prefixed_id(message_id),
                usage,
                entry.request_id,
                run_id,
                prefixed_id(entry.session_id),
                at,
                thread=(entry.agent_id or "subagent") if entry.is_sidechain else None,
            )
            self._calls.add(number, entry.uuid or entry.timestamp, call, message)

    def _link_pull_request(self, entry: _Line) -> None:
        """Name the pull request on the run that opened it. Resuming a session repeats the line."""
        repository, number = repository_from_url(f"/{entry.pr_repository}"), entry.pr_number
        if not (repository and number) or (repository, number) in self._linked:
            return
        self._linked.add((repository, number))
        if self._run:
            run = self._run[1]
            run.repository, run.pull_request = repository, number
            advance_run(run, None)
            # Where the checkout is gone, this is the only word of the earlier runs' repository.
            if run.branch and run.branch not in _TRUNKS:
                for earlier in self._runs_by_branch.pop(_place(run), ()):
                    earlier.default_repository = repository

    def _start_run(self, run: tuple[int, Close]) -> None:
        self.end()
        self._run, self._command, self._subagent_prompt = run, None, None

    def _advance_run(self, number: int, entry: _Line, at: int | None) -> Close:
        """Count a line towards the current run and return it. A run with no prompt has no id."""
        _, run = self._run = self._run or (number, _new_run(entry, _time(entry)))
        advance_run(run, at)
        # An agent often creates its branch midway, and goes back to the trunk when it is done.
        if entry.git_branch != run.branch and not (run.branch and entry.git_branch in _TRUNKS):
            run.branch = branch_name(entry.git_branch) or run.branch
        return run


def _place(run: Close) -> tuple[object, str | None]:
    return run.default_labels, run.branch


def _texts(message: Message) -> list[str] | None:
    """Return a message's text blocks, or None if the message is a tool result."""
    if not isinstance(message.content, list):
        return [(message.content or "").lstrip()]
    if any(block.type == "tool_result" for block in message.content):
        return None
    return [block.text.lstrip() for block in message.content if block.text]


def _new_run(entry: _Line, at: int) -> Close:
    run = Close(PRODUCER, None, has_optional_outcome=True, started_at=at, default_agent=PRODUCER)
    run.conversation = prefixed_id(entry.session_id)
    return run


def _run_from_prompt(entry: _Line, at: int) -> Close:
    run = _new_run(entry, at)
    run.run_id, run.seen_at = prefixed_id(require_value(entry.uuid, "uuid")), at
    run.included_call_ids = tuple(filter(None, [_prompt_key(entry.prompt_id)]))
    run.default_labels = coding_labels(entry.cwd, entry.version)
    run.branch = branch_name(entry.git_branch)
    return run


def _outcome_of(entry: _Line, message: Message) -> tuple[Outcome | None, str | None]:
    """Return the outcome and error type that an assistant line implies, if any."""
    if entry.is_api_error_message:
        return "error", error_code(entry.error) or "api_error"
    return "success" if message.stop_reason == "end_turn" else None, None


def _time(entry: _Line) -> int:
    return require_time_ms(entry.timestamp, "timestamp")


def _prompt_key(prompt_id: str | None) -> str | None:
    return prefixed_id(f"prompt:{prompt_id}") if prompt_id else None


TRANSCRIPT = Adapter("Claude Code transcript", _recognises, session=_Transcript)
