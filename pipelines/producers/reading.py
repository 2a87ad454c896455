"""A file's lines through their adapters, to facts."""

from collections.abc import Iterable, Iterator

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
    """Stands for a line that is Switchboard's, whose events are decoded by the batch."""


# A line's number, what came of it (None when it is ignored), and the text of one that is no fact.
Finding = tuple[int, FactOrError | SwitchboardLine | None, bytes | None]


def read_work(work: Work) -> Iterator[Finding]:
    """Nothing is raised: what is wrong with a line or with the file is among the findings."""
    file, adapter = work.file, ADAPTERS.get(work.format or "")
    if isinstance(work.piece, Unreadable):
        found: Iterable[Finding] = [(work.piece.number, work.piece.problem, None)]
    elif work.piece:
        lines = zip(work.piece.numbers, work.piece.texts, strict=True)
        found = (one for number, text in lines for one in read_line(number, text, file.reading))
    elif adapter and adapter.read_file:
        found = ((number, one, None) for number, one in adapter.read_file(file))
    else:
        found = _read_sessions(file, adapter)
    return _guarded(file, found, may_give_up=bool(adapter and adapter.read_file))


def read_line(number: int, text: bytes, reading: ReadOptions) -> list[Finding]:
    """A line by itself, in whichever format it is."""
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
    # Several bad spans of one line are told apart by their causes.
    bad = {fact.reason: fact for fact in facts if isinstance(fact, BadEventError)}
    good: list[Finding] = [(number, f, None) for f in facts if not isinstance(f, BadEventError)]
    return [*good, *((number, one, text) for one in bad.values())] or [(number, None, None)]


def _read_sessions(file: InputFile, first: Adapter | None) -> Iterator[Finding]:
    sessions = _Sessions(first, file.path.name)
    quiet: list[int] = []
    bad_lines = 0
    for piece in read_events(file.path):
        if not isinstance(piece, Lines):
            yield piece.number, piece.problem, None
            continue
        for number, text in zip(piece.numbers, piece.texts, strict=True):
            try:
                if sessions.read(number, text):
                    quiet.append(number)
                    continue
                alone = read_line(number, text, file.reading)
                bad_lines += isinstance(alone[-1][1], BadEventError)
                yield from alone
            except BadEventError as problem:
                is_half_written = piece.is_unended and not is_json(text)
                yield number, None if is_half_written else problem, text
                bad_lines += 1
        if has_too_many_bad_lines(bad_lines, 0, bad_lines + len(quiet)):
            yield piece.numbers[-1] + 1, BadEventError(TOO_MANY_BAD_LINES), None
            break
    facts = sessions.end()
    telling = {number for number, _, _ in facts}
    yield from facts
    yield from ((number, None, None) for number in quiet if number not in telling)


class _Sessions:
    """One session for each format in a file: files that were joined end to end hold several."""

    def __init__(self, first: Adapter | None, file_name: str) -> None:
        self._file_name = file_name
        self._open: dict[str, Session] = {}
        self._present = self._of(first)

    def _of(self, adapter: Adapter | None) -> Session | None:
        if adapter is None or adapter.session is None:
            return None
        session = self._open.setdefault(adapter.name, adapter.session())
        session.file_name = self._file_name
        return session

    def read(self, number: int, text: bytes) -> bool:
        """False for a line that stands alone."""
        if self._present and self._present.read(number, text):
            return True
        record = parse_json(text)
        adapter = adapter_of(record)
        if session := self._of(adapter):
            if session is not self._present:
                self._present = session
                session.read(number, text)
            return True
        # These tools add kinds of line all the time, and each says which kind it is.
        if adapter or not isinstance(record, dict):
            return False
        return "type" in record and record["type"] not in _NEVER_IGNORED

    def end(self) -> list[Finding]:
        for session in self._open.values():
            session.end()
        return [(n, fact, None) for session in self._open.values() for n, fact in session.facts]


def _guarded(file: InputFile, found: Iterable[Finding], *, may_give_up: bool) -> Iterator[Finding]:
    number = lines = bad_lines = 0
    try:
        for lines, (number, one, text) in enumerate(found, 1):
            if isinstance(one, Close) and not (one.seen_at or one.file_modified_at):
                one.file_modified_at = _modified_at(file)
            bad_lines += isinstance(one, BadEventError)
            yield number, one.detached() if isinstance(one, BadEventError) else one, text
            if may_give_up and has_too_many_bad_lines(bad_lines, 0, lines):
                yield number + 1, BadEventError(TOO_MANY_BAD_LINES), None
                return
    except UNPACKING_ERRORS:
        yield number + 1, damaged_archive(file.path), None
    except FileNotFoundError:
        return  # It went away after it was listed, and would leave an entry that nothing resolves.
    except OSError as error:
        yield 1, BadEventError(CANNOT_BE_READ, detail=error.strerror), None


def _modified_at(file: InputFile) -> int:
    """Within the years that a time can have: some builds and archives set it to 1970."""
    return min(max(file.modified_ns // 10**6, EARLIEST_MS), END_MS - 1)
