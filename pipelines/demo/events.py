"""Writes seeded, synthetic events in Switchboard's format, one file for each UTC day."""

import gzip
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from itertools import chain
from operator import itemgetter
from pathlib import Path
from random import Random

import msgspec

from pipelines.core.json import Json
from pipelines.core.times import from_ms, to_ms
from pipelines.demo.days import Day, arrivals, plan_day
from pipelines.demo.records import Team
from pipelines.demo.synthetic import DAY_MS, HOUR_MS
from pipelines.demo.writes import (
    Write,
    as_closes,
    as_narrow_points,
    provisional_close,
    restarting_close,
)

_UNCOMPRESSED_DAYS = 7


def write_events(
    inbox: Path, now: datetime, *, days: int = 90, runs_per_day: int = 700, seed: int = 7
) -> None:
    """Fill `inbox` with the `days` UTC days that end at `now`.

    The first ninth of them are points of 16 blobs, and the last days hold an incident in which
    the warm share collapses. The same arguments give the same bytes.
    """
    random, now_ms = Random(seed), to_ms(now)
    team = Team(random)
    calendar = [plan_day(random, now_ms, ago) for ago in reversed(range(days))]
    writes = _generate_writes(random, team, calendar, runs_per_day, now_ms)
    good_lines = ((at_ms, msgspec.json.encode(event)) for at_ms, event in writes)

    lines_by_day: dict[int, list[bytes]] = defaultdict(list)
    lines = chain(good_lines, _bad_lines(random, team, calendar[0], now_ms))
    for at_ms, line in sorted(lines, key=itemgetter(0)):
        if at_ms <= now_ms:
            lines_by_day[at_ms // DAY_MS].append(line + b"\n")

    inbox.mkdir(parents=True, exist_ok=True)
    for day in calendar:
        name = f"{from_ms(day.start_ms).date()}.jsonl"
        content = b"".join(lines_by_day[day.start_ms // DAY_MS])
        if day not in calendar[-_UNCOMPRESSED_DAYS:]:
            name, content = f"{name}.gz", gzip.compress(content, compresslevel=1, mtime=0)
        (inbox / name).write_bytes(content)


def _generate_writes(
    random: Random, team: Team, calendar: list[Day], runs_per_day: int, now_ms: int
) -> Iterator[Write]:
    point_days = len(calendar) // 9
    for day in calendar[:point_days]:
        for received_ms in arrivals(random, day, runs_per_day):
            yield from as_narrow_points(team.run(day, received_ms))

    # This run is past its restart deadline, so only the live list keeps it from being swept.
    restarted = team.run(calendar[-1], now_ms - HOUR_MS // 2)
    yield provisional_close(restarted)
    yield restarting_close(restarted, now_ms - HOUR_MS // 3)

    # Each day ends with the list of live runs and the store's count of failed writes.
    running = [restarted | {"finishedAt": now_ms + HOUR_MS}]
    failed_writes = {"run": 0, "review": 0}
    for day in calendar[point_days:]:
        for received_ms in arrivals(random, day, runs_per_day):
            record = team.run(day, received_ms)
            running.append(record)
            yield from as_closes(random, record)
        at_ms = min(day.start_ms + DAY_MS - 1, now_ms)
        running = [record for record in running if record["finishedAt"] > at_ms]
        live_ids = [record["id"] for record in running if record["startedAt"] <= at_ms]
        failed_writes = {row: n + (random.random() < 0.04) for row, n in failed_writes.items()}
        yield at_ms, {"at": at_ms, "liveRunIds": live_ids}
        yield at_ms, {"at": at_ms, "failedWrites": failed_writes}


def _bad_lines(random: Random, team: Team, day: Day, now_ms: int) -> Iterator[tuple[int, bytes]]:
    """Yield one bad line for each of four typical producer mistakes."""

    def bad_line(fields: Json) -> tuple[int, bytes]:
        record = team.run(day, random.randint(day.start_ms, now_ms) - HOUR_MS)
        at_ms = max(record["finishedAt"], day.start_ms)
        return at_ms, msgspec.json.encode(record | fields)

    yield bad_line({"status": "finished"})
    yield bad_line({"startedAt": day.start_ms // 1000})
    yield bad_line({"setup": {"version": 1, "requested": "cold", "reason": "workload_full"}})
    at_ms, whole_line = bad_line({})
    yield at_ms, whole_line[:60]
