"""Store each file's `--set` values. They are kept apart from events, so they can be corrected."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

import polars as pl

from pipelines.core.errors import CloseoutError
from pipelines.core.run_values import (
    FIELDS,
    MAX_LABELS,
    Change,
    Edits,
    apply_edits,
    changes_between,
    describe_changes,
)
from pipelines.forgetting.people import Forgotten
from pipelines.forgetting.rows import values_without_people
from pipelines.ingest.discovery import is_under as is_under
from pipelines.warehouse.connection import Connection, scalar


@dataclass(frozen=True)
class FileValues:
    """The fields and labels that the user set for a file or a folder."""

    from_settings: Mapping[str, str] | None = None  # An input's `set`: for all past content too.
    edits: Edits = field(default_factory=dict)  # `--set`: for current content only. Wins.

    def without_people(self, forgotten: Forgotten) -> "FileValues":
        return FileValues(
            self.from_settings and values_without_people(self.from_settings, forgotten),
            {**self.edits, **values_without_people(apply_edits({}, self.edits), forgotten)},
        )


class _Values(NamedTuple):
    """The values for a range of a file's events. A range ends where the next one begins."""

    by_name: Mapping[str, str]
    typed_names: frozenset[str]  # The names that came from `--set`.


_NO_VALUES = _Values({}, frozenset())
_Ranges = dict[int, _Values]  # Keyed by each range's first event id, in ascending order.

# The first event id of each file's current content. A read that repeats no event and no run means
# that the file was overwritten, as by `> review.json`.
_CURRENT_CONTENT = """
    with runs as (
        select file, min(event_id) as first_seen, max(event_id) as last_seen
        from (
            select file, event_id, run_id, coalesce(started_at, seen_at) as run_time
            from raw_run_facts
            union all select file, event_id, trace_id, null from raw_spans
            union all select file, event_id, run_id, null from raw_closes
        )
        group by file, run_id, run_time
    )
    select file, max(first_event_id)
    from raw_file_reads as reads
    anti join runs
        on reads.file = runs.file and first_seen < first_event_id and first_event_id <= last_seen
    where tracker_table is null and duplicate = 0 and events_read > 0
    group by file
"""


def record_values(
    connection: Connection,
    overrides: Mapping[str, FileValues],
    clock: datetime,
    new_reads: Collection[int] = (),
) -> list[str]:
    """Store the values that changed, and return a sentence for each change.

    ``overrides`` is keyed by a file's or folder's ledger name, and applies to deleted files too.
    ``new_reads`` has the first event id of each file that this refresh read.
    """
    if not overrides:
        return []
    roots = sorted(overrides, key=len, reverse=True)
    has_edits = any(override.edits for override in overrides.values())
    content_starts = dict(connection.execute(_CURRENT_CONTENT).fetchall()) if has_edits else {}
    rows: list[tuple[str, int, _Values]] = []
    changes: Counter[Change] = Counter()
    inputs = [root for root in roots if overrides[root].from_settings is not None]
    for file, ranges in _stored_ranges(connection, inputs).items():
        matches = [overrides[root] for root in roots if is_under(file, root)]
        defaults = next(
            (override.from_settings for override in matches if override.from_settings is not None),
            None,
        )
        edits = next((override.edits for override in matches if override.edits), {})
        start, before = content_starts.get(file, 0), dict(ranges)
        if edits and start not in ranges:
            # New content under an old name gets only this --set, as a new file would.
            is_new = start in new_reads and any(edits.values())
            inherited = ranges[max(first for first in ranges if first < start)]
            before = dict(sorted({**ranges, start: _NO_VALUES if is_new else inherited}.items()))
        after = {
            first: _update_values(values, defaults, edits if first >= start else {})
            for first, values in before.items()
        }
        if after != before or before != ranges:
            rows += [(file, first, values) for first, values in after.items()]
            changes.update(
                {c for n in after for c in changes_between(before[n].by_name, after[n].by_name)}
            )
    if over_limit := [
        file for file, _, new in rows if len(new.by_name.keys() - FIELDS) > MAX_LABELS
    ]:
        raise CloseoutError(
            f"{over_limit[0]} would have over {MAX_LABELS} labels, so no value was changed."
            " Remove some with --unset."
        )
    if rows:
        _store_ranges(connection, rows)
    return describe_changes(changes, "file") or ["No value changed."] * has_edits


def _update_values(values: _Values, defaults: Mapping[str, str] | None, edits: Edits) -> _Values:
    """Apply the settings' values and the edits. Values from `--set` win over the settings."""
    typed = apply_edits({name: values.by_name[name] for name in values.typed_names}, edits)
    others = apply_edits(values.by_name, edits) if defaults is None else defaults
    return _Values(apply_edits(others, typed), frozenset(typed))


def _stored_ranges(connection: Connection, inputs: list[str]) -> dict[str, _Ranges]:
    """Return every loaded file's ranges. ``inputs`` names the inputs that have a ``set``."""
    files = connection.execute(
        "select distinct file from raw_file_reads where tracker_table is null"
    )
    ranges: dict[str, _Ranges] = {file: {0: _NO_VALUES} for (file,) in files.fetchall()}
    query = "select file, from_event_id, given, typed_names from raw_file_values order by revision"
    for file, start, by_name, typed in connection.execute(query).fetchall():
        if typed is None:  # Not stored in format 4, where an input's values replaced all others.
            typed = () if any(is_under(file, root) for root in inputs) else by_name
        earlier = {first: values for first, values in ranges[file].items() if first < start}
        ranges[file] = {**earlier, start: _Values(by_name, frozenset(by_name.keys() & typed))}
    return ranges


def _store_ranges(connection: Connection, rows: list[tuple[str, int, _Values]]) -> None:
    """Insert the ranges. A later range gets a higher revision, so it wins where two overlap."""
    last = scalar(connection, "select coalesce(max(revision), 0) from raw_file_values")
    texts = pl.List(pl.String)
    columns = {"file": pl.String(), "start": pl.Int64()}
    frame = pl.DataFrame(
        [
            (file, start, list(by_name), list(by_name.values()), sorted(typed))
            for file, start, (by_name, typed) in rows
        ],
        {**columns, "names": texts, "texts": texts, "typed": texts},
        orient="row",
    )
    connection.register("new_values", frame.to_arrow())
    connection.execute(
        """
        insert into raw_file_values (revision, file, from_event_id, given, typed_names)
        select
            ? + rank() over (partition by file order by start),
            file, start, map(names, texts), typed
        from new_values
        """,
        [last],
    )
    connection.unregister("new_values")
