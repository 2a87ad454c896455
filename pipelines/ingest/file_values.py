"""Keeping what was given for a file. It is no part of any event, so it can be corrected."""

import os
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

import polars as pl

from pipelines.core.errors import CloseoutError
from pipelines.core.run_values import (
    FIELDS,
    MOST_LABELS,
    Change,
    Edits,
    apply_edits,
    changes_between,
    describe_changes,
)
from pipelines.forgetting.people import Forgotten
from pipelines.forgetting.rows import values_without_people
from pipelines.warehouse.connection import Connection, scalar


@dataclass(frozen=True)
class FileValues:
    """What is said of a file or a folder."""

    from_settings: Mapping[str, str] | None = None  # For all that its files ever held.
    edits: Edits = field(default_factory=dict)  # For what they hold now. These win.

    def without_people(self, forgotten: Forgotten) -> "FileValues":
        return FileValues(
            self.from_settings and values_without_people(self.from_settings, forgotten),
            {**self.edits, **values_without_people(apply_edits({}, self.edits), forgotten)},
        )


class _Values(NamedTuple):
    """The values of a file's events, from one event until the next such range begins."""

    given: Mapping[str, str]
    typed_names: frozenset[str]


_NONE = _Values({}, frozenset())
_Ranges = dict[int, _Values]  # By their first event ids, in ascending order.

# A read that repeats no event and no run found other content, as after `> review.json`.
_PRESENT_CONTENT = """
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
    given: Mapping[str, FileValues],
    clock: datetime,
    new_reads: Collection[int] = (),
) -> list[str]:
    """Store the values that changed, and return a sentence for each change.

    ``given`` is by a file's or folder's name in the ledger, and reaches files that are gone too.
    ``new_reads`` has the first event id of each file that this refresh read.
    """
    if not given:
        return []
    roots = sorted(given, key=len, reverse=True)
    has_edits = any(one.edits for one in given.values())
    present_from = dict(connection.execute(_PRESENT_CONTENT).fetchall()) if has_edits else {}
    rows: list[tuple[str, int, _Values]] = []
    changes: Counter[Change] = Counter()
    inputs = [root for root in roots if given[root].from_settings is not None]
    for file, ranges in _stored_ranges(connection, inputs).items():
        said = [given[root] for root in roots if is_under(file, root)]
        defaults = next((one.from_settings for one in said if one.from_settings is not None), None)
        edits = next((one.edits for one in said if one.edits), {})
        start, before = present_from.get(file, 0), dict(ranges)
        if edits and start not in ranges:
            # Content that is new under an old name takes this --set alone, as a new file would.
            is_new = start in new_reads and any(edits.values())
            inherited = ranges[max(first for first in ranges if first < start)]
            before = dict(sorted({**ranges, start: _NONE if is_new else inherited}.items()))
        after = {
            first: _updated(values, defaults, edits if first >= start else {})
            for first, values in before.items()
        }
        if after != before or before != ranges:
            rows += [(file, first, values) for first, values in after.items()]
            changes.update(
                {c for n in after for c in changes_between(before[n].given, after[n].given)}
            )
    if crowded := [file for file, _, new in rows if len(new.given.keys() - FIELDS) > MOST_LABELS]:
        raise CloseoutError(
            f"{crowded[0]} would have over {MOST_LABELS} labels, so no value was changed."
            " Remove some with --unset."
        )
    if rows:
        _store(connection, rows)
    return describe_changes(changes, "file") or ["No value changed."] * has_edits


def is_under(name: str, root: str) -> bool:
    return name == root or name.startswith(root.rstrip(os.sep) + os.sep)


def _updated(values: _Values, defaults: Mapping[str, str] | None, edits: Edits) -> _Values:
    typed = apply_edits({name: values.given[name] for name in values.typed_names}, edits)
    others = apply_edits(values.given, edits) if defaults is None else defaults
    return _Values(apply_edits(others, typed), frozenset(typed))


def _stored_ranges(connection: Connection, inputs: list[str]) -> dict[str, _Ranges]:
    """For every file in the ledger. ``inputs`` are those of the settings that have a ``set``."""
    files = connection.execute(
        "select distinct file from raw_file_reads where tracker_table is null"
    )
    ranges: dict[str, _Ranges] = {file: {0: _NONE} for (file,) in files.fetchall()}
    query = "select file, from_event_id, given, typed_names from raw_file_values order by revision"
    for file, start, given, typed in connection.execute(query).fetchall():
        if typed is None:  # Format 4 did not say, but there an input's values replaced all others.
            typed = () if any(is_under(file, root) for root in inputs) else given
        earlier = {first: values for first, values in ranges[file].items() if first < start}
        ranges[file] = {**earlier, start: _Values(given, frozenset(given.keys() & typed))}
    return ranges


def _store(connection: Connection, rows: list[tuple[str, int, _Values]]) -> None:
    """A file's later range gets the greater revision, so that it wins where both reach."""
    last = scalar(connection, "select coalesce(max(revision), 0) from raw_file_values")
    texts = pl.List(pl.String)
    columns = {"file": pl.String(), "start": pl.Int64()}
    frame = pl.DataFrame(
        [
            (file, start, list(given), list(given.values()), sorted(typed))
            for file, start, (given, typed) in rows
        ],
        {**columns, "names": texts, "texts": texts, "typed": texts},
        orient="row",
    )
    connection.register("given_now", frame.to_arrow())
    connection.execute(
        """
        insert into raw_file_values (revision, file, from_event_id, given, typed_names)
        select
            ? + rank() over (partition by file order by start),
            file, start, map(names, texts), typed
        from given_now
        """,
        [last],
    )
    connection.unregister("given_now")
