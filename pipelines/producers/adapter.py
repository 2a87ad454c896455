"""The `Adapter` interface, and helpers that adapters share for reading values.

No error here quotes a value, because input files are full of prompts, code and secrets.
"""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from pipelines.core.json import Json
from pipelines.core.run_values import MAX_LABEL_LENGTH
from pipelines.core.text import normalise_id
from pipelines.core.times import parse_ms
from pipelines.ingest.discovery import InputFile, ReadOptions
from pipelines.ingest.errors import BadEventError
from pipelines.ingest.json_text import parse_json
from pipelines.ingest.prose import is_prose, is_quotable
from pipelines.producers.facts import Close, Fact, Label, Usage

T = TypeVar("T")
FactOrError = Fact | BadEventError
# A line number, and the line's fact or error. None means that the line is ignored.
NumberedResult = tuple[int, FactOrError | None]

_ERROR_CODE = re.compile(r"[\w.:/$-]{1,100}", re.ASCII)
_KEY = re.compile(r"(?=.{1,30}$)[^\W\d][\w.-]*( [\w.()#-]+){0,2}")
_MAX_KEYS_SHOWN = 20
_QUOTED_INPUT = re.compile(r"(Invalid (?:enum )?value|unknown field) ['\"`](.*)['\"`]", re.DOTALL)
USAGE_KEY_PATTERN = re.compile(r"(?=[\w.-]{1,40}$).*(token|cost|usd|dollar|price)", re.IGNORECASE)
# Git allows none of these signs in a branch's name, so this also keeps prose out.
_BRANCH = re.compile(r"(?:refs/heads/)?([^\s\x00-\x1f~^:?*\[\\]{1,255})")
_REPOSITORY = re.compile(r"[/:]([\w.-]{1,100}/[\w.-]{1,100}?)(?:\.git)?/?$", re.ASCII)


class Session:
    """Reads one file's lines in order, for a format in which a line depends on those before it."""

    path = Path()  # Set by the reader before the first line.

    def __init__(self) -> None:
        self.facts: list[tuple[int, Fact]] = []

    @property
    def file_name(self) -> str:
        return self.path.name

    def read(self, number: int, line: bytes) -> bool:
        """Read a line; return False if it is not in this format. Raises BadEventError if bad."""
        raise NotImplementedError

    def end(self) -> None:
        """Finish the facts at the end of the file, which may still grow later."""


@dataclass(frozen=True)
class Adapter:
    """One input format. It sets at most one reader: `read_record`, `session` or `read_file`."""

    name: str
    recognises: Callable[[Json], bool] = lambda _: False
    read_record: Callable[[Json, ReadOptions], Iterable[FactOrError]] | None = None
    session: Callable[[], Session] | None = None
    read_file: Callable[[InputFile], Iterator[NumberedResult]] | None = None


def convert_to_struct(record: object, shape: type[T]) -> T:
    """Convert parsed JSON to a struct, accepting quoted numbers. Raises BadEventError."""
    try:
        return msgspec.convert(record, shape, strict=False)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at ")
        field = place.strip("`$.") or "the line"
        field = re.sub(r"[0-9]+(?=])", "", field)
        raise BadEventError(f"{field} is wrong ({without_quoted_input(problem)})") from None


def convert_each(records: Iterable[object], shape: type[T], add: Callable[[T], None]) -> None:
    """Convert each record of a document and pass it to ``add``. Then raise the first error."""
    problems = []
    for record in records:
        try:
            add(convert_to_struct(record, shape))
        except BadEventError as problem:
            problems.append(problem)
    if problems:
        raise problems[0]


def without_quoted_input(message: str) -> str:
    """Remove the input that a msgspec error quotes, unless it is safe to show."""
    return _QUOTED_INPUT.sub(lambda m: m[0] if is_quotable(m[2]) else m[1], message).replace(
        "`", ""
    )


def make_line_decoder(
    shape: type[T], is_needed: Callable[[Json], bool]
) -> Callable[[bytes], T | None]:
    """Return a function that decodes a line as ``shape``, skipping unknown keys.

    A line that does not fit is an error if ``is_needed`` accepts it, and otherwise decodes to None.
    """
    decode_fast = msgspec.json.Decoder(shape).decode

    def decode(line: bytes) -> T | None:
        try:
            return decode_fast(line)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            record = parse_json(line)
            return (
                convert_to_struct(record, shape)
                if isinstance(record, dict) and is_needed(record)
                else None
            )

    return decode


def parse_time_ms(value: object, field: str) -> int | None:
    try:
        return None if value in (None, "") else parse_ms(value)
    except ValueError as error:
        raise BadEventError(f"{field} {error}") from None


def require_time_ms(value: object, field: str) -> int:
    return require_value(parse_time_ms(value, field), field)


def require_value(value: T | None, field: str) -> T:
    if value is None or (isinstance(value, str) and not value.strip()):
        raise BadEventError(f"{field} is missing")
    return value


def error_code(value: object) -> str | None:
    """Return the value if it is a short code, and None if it looks like a message or a path."""
    is_code = isinstance(value, str) and _ERROR_CODE.fullmatch(value) and value.count("/") < 2
    return str(value) if is_code else None


def describe_keys(keys: Iterable[str]) -> str:
    """List a file's first keys or columns for a message, without any that look like data."""
    names = [key.strip() for key in keys]
    # In a table without a header, the "keys" are the first row's data.
    is_data = any(re.fullmatch(r"[0-9].*", name) or is_prose(name) for name in names)
    shown = [name for name in names if _KEY.fullmatch(name) and not (is_data and " " in name)]
    more = ", .." if len(shown) > _MAX_KEYS_SHOWN else ""
    return ", ".join(shown[:_MAX_KEYS_SHOWN]) + more if shown else "no names"


def digest(*values: Any) -> str:
    return hashlib.sha256(msgspec.json.encode(values, order="sorted")).hexdigest()[:16]


def attempt_id(producer: str, own_id: str, attempt: int | None) -> str:
    """Return the run id `producer:id#attempt`. Attempt 1 has no suffix, as inputs may omit it."""
    own_id = own_id.replace("%", "%25").replace("#", "%23")
    return f"{producer}:{own_id}" + (f"#{attempt}" if attempt and attempt > 1 else "")


def repository_from_url(url: str | None) -> str | None:
    """Extract `owner/name` from a clone URL, dropping the rest, which may hold a password."""
    match = _REPOSITORY.search((url or "").strip().partition("?")[0][-300:])
    return match[1] if match else None


def branch_name(value: object) -> str | None:
    """Return the name of a branch, or None for a detached `HEAD` or any other text."""
    match = _BRANCH.fullmatch(str(value).strip()) if type(value) in (str, int) else None
    return match[1] if match and match[1] != "HEAD" else None


def new_turn(producer: str, prompt_id: str, session_id: str | None, at: int) -> Close:
    """Return the run that a prompt starts in an interactive session, which may never end it."""
    return Close(
        producer,
        f"{producer}:{prompt_id}",
        has_optional_outcome=True,
        started_at=at,
        seen_at=at,
        default_agent=producer,
        conversation=f"{producer}:{session_id}" if session_id else None,
    )


def advance_run(run: Close, at: int | None) -> None:
    """Count one more event towards the run, so that this close outranks a cut-off copy's."""
    run.progress += 1
    if at:
        run.seen_at = max(run.seen_at or at, at)


class CodingLabels(tuple[Label, ...]):
    """Labels, with the working folder for finding its checkout. It is not stored or sent."""

    folder: str | None = None


@lru_cache
def coding_labels(folder: str | None, version: str | None) -> CodingLabels:
    """Return the labels `project`, which is the working folder's last part, and `version`."""
    project = re.split(r"[/\\]", (folder or "").rstrip("/\\"))[-1]
    pairs = (("project", normalise_id(project)), ("version", normalise_id(version or "")))
    labels = CodingLabels(Label(name, value[:MAX_LABEL_LENGTH]) for name, value in pairs if value)
    labels.folder = folder
    return labels


def subtract_cached_input(usage: Usage) -> Usage:
    """Subtract cache reads and writes from the input tokens, unless too few to include them."""
    cached = (usage.cache_read_tokens or 0) + (usage.cache_write_tokens or 0)
    if usage.input_tokens is None or usage.input_tokens < cached:
        return usage
    return usage._replace(input_tokens=usage.input_tokens - cached)
