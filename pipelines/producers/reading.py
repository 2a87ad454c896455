"""Pass a file's lines to their adapters, and collect the facts and errors."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from pipelines.core.times import EARLIEST_MS, END_MS
from pipelines.ingest.compression import UNPACKING_ERRORS, damaged_archive
from pipelines.ingest.decoding import Work
from pipelines.ingest.discovery import InputFile, ReadOptions
from pipelines.ingest.errors import (
    CANNOT_BE_READ,
    TOO_MANY_BAD_LINES,
    BadEventError,
    has_too_many_bad_lines,
)
from pipelines.ingest.files import Lines, Unreadable, read_events
from pipelines.ingest.json_text import is_json, parse_json
from pipelines.producers.adapter import Adapter, FactOrError, Session
from pipelines.producers.facts import Close
from pipelines.producers.recognition import ADAPTERS, SIDE_FILE, adapter_of
from pipelines.producers.switchboard.decode import SWITCHBOARD_EVENTS

_NEVER_IGNORED = ("assistant", "result", "token_usage_record", "turn.completed")
NO_FORMAT = "the line is in no format that Closeout reads"


class SwitchboardLine:
    """Marks a Switchboard line, which is decoded later with the rest of its batch."""


# A line's number, its result (None if the line is ignored), and its text unless it became a fact.
Finding = tuple[int, FactOrError | SwitchboardLine | None, bytes | None]


def read_work(work: Work) -> Iterator[Finding]:
    """Return the findings for a piece or a whole file. Errors are yielded, never raised."""
    file, adapter = work.file, ADAPTERS.get(work.format or "")
    if isinstance(work.piece, Unreadable):
        findings: Iterable[Finding] = [(work.piece.number, work.piece.problem, None)]
    elif work.piece:
        lines = zip(work.piece.numbers, work.piece.texts, strict=True)
        findings = (
            result for number, text in lines for result in read_line(number, text, file.reading)
        )
    elif adapter and adapter.read_file:
        findings = ((number, result, None) for number, result in adapter.read_file(file))
    else:
        findings = _read_sessions(file, adapter)
    return _catch_read_errors(file, findings, limit_bad_lines=bool(adapter and adapter.read_file))


def read_line(number: int, text: bytes, reading: ReadOptions) -> list[Finding]:
    """Read one self-contained line, in whichever format it is."""
    try:
        record = parse_json(text)
        adapter = adapter_of(record)
        if adapter is SWITCHBOARD_EVENTS:
            return [(number, SwitchboardLine(), text)]
        if adapter is None or adapter is SIDE_FILE or not isinstance(record, dict):
            raise BadEventError(NO_FORMAT)
        if adapter.read_record is None:
            raise BadEventError(f"the line is from a {adapter.name}, which needs a file of its own")
        facts = list(adapter.read_record(record, reading))
    except BadEventError as problem:
        facts = [problem]
    # One line can hold many bad spans. Report each distinct reason once.
    bad = {fact.reason: fact for fact in facts if isinstance(fact, BadEventError)}
    good: list[Finding] = [(number, f, None) for f in facts if not isinstance(f, BadEventError)]
    return [*good, *((number, result, text) for result in bad.values())] or [(number, None, None)]


def _read_sessions(file: InputFile, first: Adapter | None) -> Iterator[Finding]:
    """Read a whole file whose lines depend on earlier lines, such as a transcript."""
    sessions = _Sessions(first, file.path)
    session_lines: list[int] = []
    bad_lines = 0
    for piece in read_events(file.path):
        if not isinstance(piece, Lines):
            yield piece.number, piece.problem, None
            continue
        for number, text in zip(piece.numbers, piece.texts, strict=True):
            try:
                if sessions.read(number, text):
                    session_lines.append(number)
                    continue
                line_findings = read_line(number, text, file.reading)
                bad_lines += isinstance(line_findings[-1][1], BadEventError)
                yield from line_findings
            except BadEventError as problem:
                is_half_written = piece.is_unended and not is_json(text)
                yield number, None if is_half_written else problem, text
                bad_lines += 1
        if has_too_many_bad_lines(bad_lines, 0, bad_lines + len(session_lines)):
            yield piece.numbers[-1] + 1, BadEventError(TOO_MANY_BAD_LINES), None
            break
    facts = sessions.end()
    fact_lines = {number for number, _, _ in facts}
    yield from facts
    yield from ((number, None, None) for number in session_lines if number not in fact_lines)


class _Sessions:
    """Keeps one session for each format in a file, since concatenated files can mix formats."""

    def __init__(self, first: Adapter | None, path: Path) -> None:
        self._path = path
        self._open: dict[str, Session] = {}
        self._current = self._session_for(first)

    def _session_for(self, adapter: Adapter | None) -> Session | None:
        if adapter is None or adapter.session is None:
            return None
        session = self._open.setdefault(adapter.name, adapter.session())
        session.path = self._path
        return session

    def read(self, number: int, text: bytes) -> bool:
        """Pass the line to its session. Return False if the line must be read by itself."""
        if self._current and self._current.read(number, text):
            return True
        record = parse_json(text)
        adapter = adapter_of(record)
        if session := self._session_for(adapter):
            if session is not self._current:
                self._current = session
                session.read(number, text)
            return True
        # These tools often add new types of line, so ignore a line with an unknown `type`.
        if adapter or not isinstance(record, dict):
            return False
        return "type" in record and record["type"] not in _NEVER_IGNORED

    def end(self) -> list[Finding]:
        for session in self._open.values():
            session.end()
        return [(n, fact, None) for session in self._open.values() for n, fact in session.facts]


def _catch_read_errors(
    file: InputFile, findings: Iterable[Finding], *, limit_bad_lines: bool
) -> Iterator[Finding]:
    """Yield the findings, turning read errors into findings and dating closes that have no time."""
    number = lines = bad_lines = 0
    try:
        for lines, (number, result, text) in enumerate(findings, 1):
            if isinstance(result, Close) and not (result.seen_at or result.file_modified_at):
                result.file_modified_at = _modified_at(file)
            bad_lines += isinstance(result, BadEventError)
            yield number, result.detached() if isinstance(result, BadEventError) else result, text
            if limit_bad_lines and has_too_many_bad_lines(bad_lines, 0, lines):
                yield number + 1, BadEventError(TOO_MANY_BAD_LINES), None
                return
    except UNPACKING_ERRORS:
        yield number + 1, damaged_archive(file.path), None
    except FileNotFoundError:
        return  # Deleted since it was listed. Nothing could ever resolve an entry for it.
    except OSError as error:
        yield 1, BadEventError(CANNOT_BE_READ, detail=error.strerror), None


def _modified_at(file: InputFile) -> int:
    """Return the file's modification time in ms, clamped: some archives set it to 1970."""
    return min(max(file.modified_ns // 10**6, EARLIEST_MS), END_MS - 1)
