"""What a push changes about its runs' values, judged by the received files that are still there.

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

SEGMENTS_SEARCHED = 32  # The newest ones, which bounds the time and the memory that a push takes.


def changes_made_by(bundles: Sequence[Bundle], segments: Sequence[Path]) -> Counter[Change]:
    """Count the runs for each change. ``segments`` are in the order in which they were written."""
    pushed = _given_to_runs(bundles)
    values: dict[str, dict[str, str]] = {given.subject: {} for given in pushed}
    for segment in segments[-SEGMENTS_SEARCHED:]:
        with suppress(FileNotFoundError):
            _apply(values, _given_in(segment, segment.stat().st_ctime_ns, segment.stat().st_size))
    before = dict(values)
    _apply(values, pushed)
    return Counter(change for run in before for change in changes_between(before[run], values[run]))


def _apply(values: dict[str, dict[str, str]], pushed: Iterable[PushedValues]) -> None:
    for given in (given for given in pushed if given.subject in values):
        edits: Edits = {**dict(given.given), **dict.fromkeys(given.removed or ())}
        values[given.subject] = apply_edits(
            {} if given.removed is None else values[given.subject], edits
        )


@lru_cache(maxsize=2 * SEGMENTS_SEARCHED)
def _given_in(segment: Path, *_version: int) -> list[PushedValues]:
    bundles = []
    for line in segment.read_bytes().splitlines():
        with suppress(BadEventError):  # A line that a kill cut short was never acknowledged.
            bundles.append(decode_bundle(line) if b'"set":' in line else None)
    return _given_to_runs(filter(None, bundles))


def _given_to_runs(bundles: Iterable[Bundle]) -> list[PushedValues]:
    return [
        PushedValues(run, bundle.set, bundle.received_at, bundle.unset)
        for bundle in bundles
        if bundle.set is not None and bundle.received_at
        for run in bundle.runs()
    ]
