"""Works out which `--set` values a push changes, from the received files still on disk.

This only informs the sender. A refresh merges the values from the raw tables.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from pipelines.core.run_values import Change, Edits, apply_edits, changes_between
from pipelines.ingest.errors import BadEventError
from pipelines.producers.bundles import Bundle, decode_bundle
from pipelines.producers.facts import PushedValues

SEGMENTS_SEARCHED = 32  # Reading only the newest segments limits a push's time and memory.
SEGMENTS_CACHED = 8_192  # Enough for 256 senders.


def changes_made_by(bundles: Sequence[Bundle], segments: Sequence[Path]) -> Counter[Change]:
    """Count the runs that each change affects. ``segments`` are received files, oldest first."""
    pushed = _values_in_bundles(bundles)
    values: dict[str, dict[str, str]] = {entry.subject: {} for entry in pushed}
    for segment in segments[-SEGMENTS_SEARCHED:]:
        with suppress(FileNotFoundError):
            _apply_pushes(values, _reader_of(segment, segment.stat().st_ino).values_for(values))
    before = dict(values)
    _apply_pushes(values, pushed)
    return Counter(change for run in before for change in changes_between(before[run], values[run]))


def _apply_pushes(values: dict[str, dict[str, str]], pushed: Iterable[PushedValues]) -> None:
    for entry in (entry for entry in pushed if entry.subject in values):
        edits: Edits = {**dict(entry.given), **dict.fromkeys(entry.removed or ())}
        values[entry.subject] = apply_edits(
            {} if entry.removed is None else values[entry.subject], edits
        )


class _SegmentReader:
    """Reads the values in a growing segment, decoding each line only once."""

    def __init__(self, path: Path, _inode: int) -> None:
        """The inode is in the cache key, because `forget` replaces the file."""
        self._path, self._end, self._last_bytes = path, 0, b""
        self._by_run: dict[str, list[PushedValues]] = {}

    def values_for(self, runs: Iterable[str]) -> list[PushedValues]:
        with self._path.open("rb") as file:
            file.seek(self._end - len(self._last_bytes))
            if file.read(len(self._last_bytes)) != self._last_bytes:  # The file was rewritten.
                self._end, self._last_bytes, self._by_run = file.seek(0), b"", {}
            # A line that a kill cut short was never acknowledged.
            for line in (line for line in file if line.endswith(b"\n")):
                self._end, self._last_bytes = self._end + len(line), line[-64:]
                with suppress(BadEventError):
                    bundle = decode_bundle(line) if b'"set":' in line else None
                    for entry in _values_in_bundles([bundle] if bundle else []):
                        self._by_run.setdefault(entry.subject, []).append(entry)
        return [entry for run in runs for entry in self._by_run.get(run, ())]


_reader_of = lru_cache(SEGMENTS_CACHED)(_SegmentReader)


def _values_in_bundles(bundles: Iterable[Bundle]) -> list[PushedValues]:
    return [
        PushedValues(run, bundle.set, bundle.received_at, bundle.unset)
        for bundle in bundles
        if bundle.set is not None and bundle.received_at
        for run in bundle.runs()
    ]
