"""Record who has been forgotten, and any `forget` that has not finished.

A finished `forget` keeps only keyed hashes, which are enough to recognise an id again.
"""

import hmac
import json
import re
import secrets
from collections.abc import Collection
from functools import cached_property
from typing import AnyStr

import msgspec

from pipelines.core.errors import CloseoutError
from pipelines.core.folder import DataFolder
from pipelines.core.text import encodable, normalise_id
from pipelines.core.vocabulary import SURFACES
from pipelines.warehouse.atomic_files import atomic_write, sync_folder

FORGOTTEN = "forgotten"
FORMAT = 1
UNFINISHED_FORGET_MESSAGE = "A `forget` has not finished. `closeout refresh` finishes it."

# An id matches only as a whole word: `ann` is not in `anna`, `ann.lee` or `ann/api`.
_STARTS = re.compile(r"(?<!\w)(?<!\w[-./@])(?=\S)")
_ENDS = re.compile(r"(?!\w|[-./@]\w)")
_WORD = re.compile(r"[^\W_]+")
_MAX_NAME_WORDS = 4


class Forgotten(msgspec.Struct, frozen=True, dict=True):
    """The hashed ids of forgotten people, and the retention cutoff."""

    format: int = FORMAT
    key: str = ""
    lengths: dict[str, int] = {}  # Hash -> length of the id, for finding the id in text.
    before_ms: int = 0  # Runs that finished before this time have no requester.
    user_names: frozenset[str] = frozenset()  # Hashes, for finding the people in branch names.

    def __bool__(self) -> bool:
        return bool(self.lengths or self.before_ms)

    def including(self, ids: Collection[str]) -> "Forgotten":
        keyed = msgspec.structs.replace(self, key=self.key or secrets.token_hex(32))
        added = {keyed._hash(text): len(text) for person in ids for text in json_spellings(person)}
        names = self.user_names | {keyed._hash(f"\0{_user_name(person)}") for person in ids}
        return msgspec.structs.replace(keyed, lengths=self.lengths | added, user_names=names)

    def includes(self, value: str) -> bool:
        return bool(self.lengths) and self._has(normalise_id(value))

    def is_user(self, value: str) -> bool:
        """Whether a tracker or board user is forgotten. E-mail addresses match in any case."""
        other_spelling = value.lower() if "@" in value else f"github:{value}"
        return self.includes(value) or self.includes(other_spelling)

    def scrub(self, text: AnyStr) -> AnyStr:
        """Replace each forgotten id in unstructured text, such as a bad line."""
        if isinstance(text, bytes):
            decoded = text.decode(errors="surrogateescape")
            return self.scrub(decoded).encode(errors="surrogateescape")
        pieces, kept_from = [], 0
        for boundary in _STARTS.finditer(text) if self.lengths else ():
            start = boundary.start()
            for end in (start + size for size in self._sizes if start >= kept_from):
                if end <= len(text) and _ENDS.match(text, end) and self._has(text[start:end]):
                    pieces += [text[kept_from:start], FORGOTTEN]
                    kept_from = end
        return "".join(pieces) + text[kept_from:]

    def scrub_branch(self, branch: str, expired_person: str | None = None) -> str:
        """Replace the user names in a branch. `github:kim` is in `fix-Kim`, not in `kimi`."""
        expired = expired_person and _user_name(expired_person)
        words = list(_WORD.finditer(branch))
        pieces, kept_from = [], 0
        for at, first in enumerate(words):
            for last in reversed(words[at : at + _MAX_NAME_WORDS]):
                text = branch[first.start() : last.end()]
                is_theirs = _user_name(text) == expired or self._has_user_name(text)
                if is_theirs and first.start() >= kept_from:
                    pieces += [branch[kept_from : first.start()], FORGOTTEN]
                    kept_from = last.end()
        return "".join(pieces) + branch[kept_from:]

    def _has_user_name(self, text: str) -> bool:
        # People who were forgotten before branches were stored have only the hash of their id.
        return bool(self.lengths) and (
            self._hash(f"\0{_user_name(text)}") in self.user_names
            or any(map(self._has, (text, f"github:{text}")))
        )

    @cached_property
    def _sizes(self) -> list[int]:
        return sorted(set(self.lengths.values()), reverse=True)

    def _has(self, text: str) -> bool:
        """Whether the id is forgotten. One stored in lower and upper case matches in any case."""
        if len(text) not in self._sizes:
            return False
        cases = (self._hash(cased) in self.lengths for cased in (text.lower(), text.upper()))
        return self._hash(text) in self.lengths or all(cases)

    def _hash(self, text: str) -> str:
        return hmac.digest(self.key.encode(), encodable(text).encode(), "sha256").hex()


NOBODY = Forgotten()


def _user_name(person: str) -> str:
    """Return an id without its prefix, domain and case: `kim-lee` for `Kim.Lee@acme.com`."""
    return "-".join(_WORD.findall(person.rpartition(":")[2].partition("@")[0].lower()))


def json_spellings(text: str) -> set[str]:
    """Return the text itself and each way in which JSON may escape it."""
    escaped = (json.dumps(text, ensure_ascii=is_ascii)[1:-1] for is_ascii in (True, False))
    return {text, *escaped, text.replace("/", "\\/")}


def forgotten_channel(channel: str) -> str:
    """Anonymise a channel, but keep its prefix, from which the run's surface is read."""
    surface = channel.partition(":")[0].strip().lower()
    return f"{surface}:{FORGOTTEN}" if surface in SURFACES else FORGOTTEN


def read_forgotten(folder: DataFolder) -> Forgotten:
    try:
        forgotten = msgspec.json.decode(folder.forgotten.read_bytes(), type=Forgotten)
    except FileNotFoundError:
        return NOBODY
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise CloseoutError(
            f"{folder.forgotten} is damaged, and without it forgotten people would come back."
            " Copy it from a backup, or delete it and forget each of them again."
        ) from error
    if forgotten.format > FORMAT:
        raise CloseoutError(f"{folder.forgotten} is from a later release. Upgrade Closeout.")
    return forgotten


class UnfinishedForget(msgspec.Struct, frozen=True):
    """The marker of pending erasure. It stays until a run has published without the person."""

    ids: list[str] = []  # Not hashed, like the data that still holds them.
    since_ms: int | None = None  # For retention: where its last finished pass ended.


def read_unfinished_forget(folder: DataFolder) -> UnfinishedForget | None:
    try:
        return msgspec.json.decode(folder.forget_marker.read_bytes(), type=UnfinishedForget)
    except FileNotFoundError:
        return None


def write_unfinished_forget(folder: DataFolder, work: UnfinishedForget) -> None:
    """Write the marker durably. The caller holds the writer's lock."""
    with atomic_write(folder.forget_marker) as draft:
        draft.write_bytes(msgspec.json.encode(work))
    sync_folder(folder.root)


def has_unfinished_forget(folder: DataFolder) -> bool:
    return bool((read_unfinished_forget(folder) or UnfinishedForget()).ids)
