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


def changes_made_by(bundles: Sequence[Bundle], segments: Sequence[Path]) -> Counter[Change]:
    """Count the runs that each change affects. ``segments`` are received files, oldest first."""
    pushed = _values_in_bundles(bundles)
    values: dict[str, dict[str, str]] = {entry.subject: {} for entry in pushed}
    for segment in segments[-SEGMENTS_SEARCHED:]:
        with suppress(FileNotFoundError):
            _apply_pushes(
                values,
                _values_in_segment(segment, segment.stat().st_ctime_ns, segment.stat().st_size),
            )
    before = dict(values)
    _apply_pushes(values, pushed)
    return Counter(change for run in before for change in changes_between(before[run], values[run]))


def _apply_pushes(values: dict[str, dict[str, str]], pushed: Iterable[PushedValues]) -> None:
    for entry in (entry for entry in pushed if entry.subject in values):
        edits: Edits = {**dict(entry.given), **dict.fromkeys(entry.removed or ())}
        values[entry.subject] = apply_edits(
            {} if entry.removed is None else values[entry.subject], edits
        )


@lru_cache(maxsize=2 * SEGMENTS_SEARCHED)
def _values_in_segment(segment: Path, *_version: int) -> list[PushedValues]:
    """Return the values pushed in a segment. ``_version`` is only there to invalidate the cache."""
    bundles = []
    for line in segment.read_bytes().splitlines():
        with suppress(BadEventError):  # A line that a kill cut short was never acknowledged.
            bundles.append(decode_bundle(line) if b'"set":' in line else None)
    return _values_in_bundles(filter(None, bundles))


def _values_in_bundles(bundles: Iterable[Bundle]) -> list[PushedValues]:
    return [
        PushedValues(run, bundle.set, bundle.received_at, bundle.unset)
        for bundle in bundles
        if bundle.set is not None and bundle.received_at
        for run in bundle.runs()
    ]
