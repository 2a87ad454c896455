"""Telling apart runs that state the same id, such as those of two exports numbered from 1."""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from itertools import groupby
from typing import NamedTuple

import polars as pl

from pipelines.producers.adapter import digest
from pipelines.warehouse.connection import Connection
from pipelines.warehouse.frames import append, batches
from pipelines.warehouse.tables import Lineage

SUFFIX_MARK = "#~"  # No stated id holds it: the own format escapes `#`.
_SAME_FINISH = timedelta(hours=6)

LINEAGE: Lineage = {
    "event_id": [("run_facts", "event_id")],
    "run_id": [
        *(("raw_run_facts", name) for name in ("run_id", "agent", "started_at", "seen_at")),
        ("defaults_by_event", "value"),
        ("values_pushed_with_facts", "value"),
    ],
}
# A `producer` promises that its ids are unique, so only ids without one are in doubt.
_IN_DOUBT = """
    with candidates as (
        select * from raw_run_facts semi join run_facts using (event_id)
        where producer = 'custom' or (is_final and duplicate_scope = 'conversation')
        qualify count(*) over (partition by run_id) > 1
    ),
    given as (
        select event_id, arg_max(value, recency) as given_agent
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
        -- An agent that was given for all of an id's facts tells none of them apart.
        coalesce(
            agent,
            if(count(distinct coalesce(given_agent, '')) over same_id > 1, given_agent, null)
        ) as own_agent,
        content_digest
    from candidates
    left join given using (event_id)
    window same_id as (partition by run_id)
    order by run_id, is_final desc, seen_at, started_at, own_agent, content_digest
"""


class _Fact(NamedTuple):
    run_id: str
    event_id: int
    is_final: bool
    seen_at: datetime | None
    started_at: datetime | None
    agent: str | None
    content_digest: str | None


class _Run:
    """The facts of one run, and between them what they say of it."""

    def __init__(self, first: _Fact) -> None:
        self.first, self.known, self.event_ids = first, first, [first.event_id]

    def add(self, fact: _Fact) -> None:
        self.known = _Fact._make(
            new if old is None else old for old, new in zip(self.known, fact, strict=True)
        )
        self.event_ids.append(fact.event_id)

    def fits(self, fact: _Fact) -> bool:
        known = self.known
        if _differ(known.agent, fact.agent) or _differ(known.content_digest, fact.content_digest):
            return False
        if known.is_final and not fact.is_final:
            # A sighting of a running run may give the time of the request as its start.
            return not (fact.seen_at and known.seen_at and fact.seen_at > known.seen_at)
        if known.started_at and fact.started_at:
            return known.started_at == fact.started_at
        return self.distance_to(fact) <= _SAME_FINISH

    def distance_to(self, fact: _Fact) -> timedelta:
        if fact.started_at and fact.started_at == self.known.started_at:
            return timedelta(-1)
        finish = self.known.seen_at
        return abs(finish - fact.seen_at) if finish and fact.seen_at else timedelta(0)


def _differ(one: str | None, other: str | None) -> bool:
    return one is not None and other is not None and one != other


def fill_split_runs(connection: Connection, _clock: datetime) -> None:
    facts = (_Fact(*row) for frame in batches(connection, _IN_DOUBT) for row in frame.iter_rows())
    rows = [row for _, same in groupby(facts, lambda fact: fact.run_id) for row in _split(same)]
    schema = {"event_id": pl.Int64, "run_id": pl.String}
    append(connection, "split_runs", pl.DataFrame(rows, schema, orient="row"))


def _split(facts: Iterable[_Fact]) -> Iterator[tuple[int, str]]:
    """Takes one id's facts, endings first and by time. Gives nothing when they are all one run."""
    runs: list[_Run] = []
    by_start: dict[datetime | None, list[_Run]] = {}
    for fact in facts:
        near = [*by_start.get(fact.started_at, ())] if fact.started_at else []
        near += _recent(runs, fact) if fact.is_final else runs
        if fitting := [run for run in near if run.fits(fact)]:
            run = min(fitting, key=lambda run: run.distance_to(fact))
            run.add(fact)
        else:
            runs.append(run := _Run(fact))
        by_start.setdefault(fact.started_at, []).append(run)
    for place, run in enumerate(runs if len(runs) > 1 else ()):
        suffix = SUFFIX_MARK + digest(*run.first[2:])[:8] if place else ""
        yield from ((event_id, run.first.run_id + suffix) for event_id in run.event_ids)


def _recent(runs: list[_Run], fact: _Fact) -> Iterator[_Run]:
    """An id that is reused every day for years must not be compared with all of its past."""
    for run in reversed(runs):
        if fact.seen_at and run.first.seen_at and fact.seen_at - run.first.seen_at > _SAME_FINISH:
            return
        yield run
