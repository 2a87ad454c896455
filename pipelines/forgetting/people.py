"""Who has been forgotten, and the note of a `forget` that has not finished.

Once it has finished, only keyed hashes are kept, by which an id is known again.
"""

import hmac
import json
import re
import secrets
from collections.abc import Iterable
from functools import cached_property
from typing import AnyStr

import msgspec

from pipelines.core.errors import CloseoutError
from pipelines.core.folder import DataFolder
from pipelines.core.text import encodable, tidy_id
from pipelines.core.vocabulary import SURFACES
from pipelines.warehouse.atomic_files import atomic_write, sync_folder

FORGOTTEN = "forgotten"
FORMAT = 1
UNFINISHED_FORGET_MESSAGE = "A `forget` has not finished. `closeout refresh` finishes it."

# In a text an id stands by itself: `ann` is not in `anna`, `ann.lee` or `ann/api`.
_STARTS = re.compile(r"(?<!\w)(?<!\w[-./@])(?=\S)")
_ENDS = re.compile(r"(?!\w|[-./@]\w)")


class Forgotten(msgspec.Struct, frozen=True, dict=True):
    format: int = FORMAT
    key: str = ""
    lengths: dict[str, int] = {}  # Of each id, by its hash, so that it can be found in a text.
    before_ms: int = 0  # The runs that finished earlier have no requester.

    def __bool__(self) -> bool:
        return bool(self.lengths or self.before_ms)

    def including(self, ids: Iterable[str]) -> "Forgotten":
        keyed = msgspec.structs.replace(self, key=self.key or secrets.token_hex(32))
        more = {keyed._hash(text): len(text) for one in ids for text in json_spellings(one)}
        return msgspec.structs.replace(keyed, lengths=self.lengths | more)

    def includes(self, value: str) -> bool:
        return bool(self.lengths) and self._has(tidy_id(value))

    def is_user(self, value: str) -> bool:
        """For a user of the tracker or the board, whose e-mail address matches in any case."""
        return self.includes(value) or ("@" in value and self.includes(value.lower()))

    def scrubbed(self, text: AnyStr) -> AnyStr:
        """For a text that cannot be taken apart, such as a bad line."""
        if isinstance(text, bytes):
            decoded = text.decode(errors="surrogateescape")
            return self.scrubbed(decoded).encode(errors="surrogateescape")
        pieces, kept_from = [], 0
        for found in _STARTS.finditer(text) if self.lengths else ():
            start = found.start()
            for end in (start + size for size in self._sizes if start >= kept_from):
                if end <= len(text) and _ENDS.match(text, end) and self._has(text[start:end]):
                    pieces += [text[kept_from:start], FORGOTTEN]
                    kept_from = end
        return "".join(pieces) + text[kept_from:]

    @cached_property
    def _sizes(self) -> list[int]:
        return sorted(set(self.lengths.values()), reverse=True)

    def _has(self, text: str) -> bool:
        return len(text) in self._sizes and self._hash(text) in self.lengths

    def _hash(self, text: str) -> str:
        return hmac.digest(self.key.encode(), encodable(text).encode(), "sha256").hex()


NOBODY = Forgotten()


def json_spellings(one: str) -> set[str]:
    """As it is, and as JSON may have written it."""
    escaped = (json.dumps(one, ensure_ascii=is_ascii)[1:-1] for is_ascii in (True, False))
    return {one, *escaped, one.replace("/", "\\/")}


def forgotten_channel(channel: str) -> str:
    """A run's surface is read from its channel's first word, which therefore stays."""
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
    """The note stays until a run has published without the person."""

    ids: list[str] = []  # In the clear, like the data that still holds them.
    since_ms: int | None = None  # For retention: where its last finished pass ended.


def read_unfinished_forget(folder: DataFolder) -> UnfinishedForget | None:
    try:
        return msgspec.json.decode(folder.forget_marker.read_bytes(), type=UnfinishedForget)
    except FileNotFoundError:
        return None


def write_unfinished_forget(folder: DataFolder, work: UnfinishedForget) -> None:
    """The caller holds the writer's lock."""
    with atomic_write(folder.forget_marker) as draft:
        draft.write_bytes(msgspec.json.encode(work))
    sync_folder(folder.root)


def has_unfinished_forget(folder: DataFolder) -> bool:
    return bool((read_unfinished_forget(folder) or UnfinishedForget()).ids)
