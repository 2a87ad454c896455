"""Separate runs that report the same id, such as those of two exports numbered from 1."""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from itertools import groupby
from typing import NamedTuple

import polars as pl

from pipelines.producers.adapter import digest
from pipelines.warehouse.connection import Connection
from pipelines.warehouse.frames import append, batches
from pipelines.warehouse.tables import Lineage

SUFFIX_MARK = "#~"  # No reported id contains this: Closeout's own format escapes `#`.
_MAX_FINISH_GAP = timedelta(hours=6)

LINEAGE: Lineage = {
    "event_id": [("run_facts", "event_id")],
    "run_id": [
        *(("raw_run_facts", name) for name in ("run_id", "agent", "started_at", "seen_at")),
        ("defaults_by_event", "value"),
        ("values_pushed_with_facts", "value"),
    ],
}
# A `producer` promises that its ids are unique, but only among one sender's runs.
_FACTS_WITH_REPEATED_ID = """
    with candidates as (
        select
            *,
            producer = 'custom' or (is_final and duplicate_scope = 'conversation') as is_ambiguous,
            if(sender is null, null, min(event_id) over (partition by run_id, sender)) as sent_first
        from raw_run_facts semi join run_facts using (event_id)
        where is_ambiguous or (
            sender is not null and producer <> 'github'
            and (conversation is null or conversation like 'custom:%')
        )
        qualify count(*) over (partition by run_id) > 1
    ),
    default_agents as (
        select event_id, arg_max(value, recency) as set_agent
        from (
            select event_id, name, value, revision as recency from defaults_by_event
            union all
            select event_id, name, value, recency from values_pushed_with_facts
        )
        where name = 'agent'
        group by event_id
    )
    select
        run_id, event_id, is_final, seen_at, date_trunc('second', started_at) as started_at,
        -- A `--set` agent distinguishes runs only if it differs among the id's facts.
        coalesce(
            agent,
            if(count(distinct coalesce(set_agent, '')) over same_id > 1, set_agent, null)
        ) as own_agent,
        content_digest,
        -- A Codex thread's id is the same whoever sends it.
        if(
            sender is null or duplicate_scope is not null,
            null,
            dense_rank() over (partition by run_id order by sent_first)
        ) as sender_place,
        is_sender_shared,
        is_ambiguous is true as is_ambiguous
    from candidates
    left join default_agents using (event_id)
    window same_id as (partition by run_id)
    order by run_id, is_final desc, seen_at, started_at, own_agent, content_digest, sender_place
"""


class _Fact(NamedTuple):
    run_id: str
    event_id: int
    is_final: bool
    seen_at: datetime | None
    started_at: datetime | None
    agent: str | None
    content_digest: str | None
    sender_place: int | None  # Numbers the id's senders, in the order that they first sent it.
    is_sender_shared: bool
    is_ambiguous: bool  # Whether one sender's runs can share the id too.


class _Run:
    """The facts of one run. ``combined`` has the first non-null value of each field."""

    def __init__(self, first: _Fact) -> None:
        self.first, self.combined, self.event_ids = first, first, [first.event_id]

    def add(self, fact: _Fact) -> None:
        self.combined = _Fact._make(
            new if old is None else old for old, new in zip(self.combined, fact, strict=True)
        )
        self.event_ids.append(fact.event_id)

    def matches(self, fact: _Fact) -> bool:
        """Return whether the fact can belong to this run, by sender, agent, content and times."""
        combined = self.combined
        if _differ(combined.sender_place, fact.sender_place):
            # A person's run can also arrive by a shared token, with the same finish.
            is_same_kind = combined.is_sender_shared == fact.is_sender_shared
            return not is_same_kind and combined.seen_at == fact.seen_at
        if not fact.is_ambiguous:
            return True
        if _differ(combined.agent, fact.agent) or _differ(
            combined.content_digest, fact.content_digest
        ):
            return False
        if combined.is_final and not fact.is_final:
            # A run in progress may report its request time as its start, so ignore the start.
            return not (fact.seen_at and combined.seen_at and fact.seen_at > combined.seen_at)
        if combined.started_at and fact.started_at:
            return combined.started_at == fact.started_at
        return self.distance_to(fact) <= _MAX_FINISH_GAP

    def distance_to(self, fact: _Fact) -> timedelta:
        """Return the gap between the finishes. An equal start is negative, to rank first."""
        if fact.started_at and fact.started_at == self.combined.started_at:
            return timedelta(-1)
        finish = self.combined.seen_at
        return abs(finish - fact.seen_at) if finish and fact.seen_at else timedelta(0)


def _differ(first: object, second: object) -> bool:
    """Return whether both values are present and unequal."""
    return first is not None and second is not None and first != second


def fill_split_runs(connection: Connection, _clock: datetime) -> None:
    """Fill ``split_runs`` with a distinct id for each of the runs that report the same id."""
    facts = (
        _Fact(*row)
        for frame in batches(connection, _FACTS_WITH_REPEATED_ID)
        for row in frame.iter_rows()
    )
    rows = [
        row
        for _, group in groupby(facts, lambda fact: fact.run_id)
        for row in _assign_run_ids(group)
    ]
    schema = {"event_id": pl.Int64, "run_id": pl.String}
    append(connection, "split_runs", pl.DataFrame(rows, schema, orient="row"))


def _assign_run_ids(facts: Iterable[_Fact]) -> Iterator[tuple[int, str]]:
    """Group one id's facts into runs, and yield each event id with its run's new id.

    The facts must be sorted with final closes first, then by time. Nothing is yielded if they are
    all one run.
    """
    runs: list[_Run] = []
    by_start: dict[datetime | None, list[_Run]] = {}
    for fact in facts:
        candidates = [*by_start.get(fact.started_at, ())] if fact.started_at else []
        candidates += _recent_runs(runs, fact) if fact.is_final and fact.is_ambiguous else runs
        if matching := [run for run in candidates if run.matches(fact)]:
            run = min(matching, key=lambda run: run.distance_to(fact))
            run.add(fact)
        else:
            runs.append(run := _Run(fact))
        by_start.setdefault(fact.started_at, []).append(run)
    runs.sort(key=lambda run: run.combined.sender_place or 0)  # The first sender keeps the id.
    for place, run in enumerate(runs if len(runs) > 1 else ()):
        later_sender = [number] if (number := run.combined.sender_place or 1) > 1 else []
        suffix = SUFFIX_MARK + digest(*run.first[2:7], *later_sender)[:8] if place else ""
        yield from ((event_id, run.first.run_id + suffix) for event_id in run.event_ids)


def _recent_runs(runs: list[_Run], fact: _Fact) -> Iterator[_Run]:
    """Yield the runs that finished shortly before the fact, newest first.

    An id can be reused daily for years, so comparing with all of its runs would be slow.
    """
    for run in reversed(runs):
        if (
            fact.seen_at
            and run.first.seen_at
            and fact.seen_at - run.first.seen_at > _MAX_FINISH_GAP
        ):
            return
        yield run
