"""Pulling the producer's points from Cloudflare Workers Analytics Engine."""

from collections.abc import Iterator
from itertools import repeat

import msgspec

from pipelines.core.errors import CloseoutError
from pipelines.core.json import Json
from pipelines.core.settings import AnalyticsEngine
from pipelines.core.times import from_ms, iso, parse_ms, to_ms
from pipelines.producers.switchboard.trimming import trimmed_row
from pipelines.sources.client import Client, Service, Timing
from pipelines.sources.pull_files import PullFiles, fingerprint

DAY = 86_400
HISTORY = 92 * DAY
MOST_HALVINGS = 5
# Half of the account's allowance: going over it would block the account's other users too.
CALLS_A_PERIOD, PERIOD_SECONDS = 600, 300
SERVICE = Service(
    title="Analytics Engine",
    token_variable="CLOSEOUT_CLOUDFLARE_TOKEN",
    token_advice="holds a token with Account Analytics: Read for this account",
    settings_advice="account_id, dataset and api_url in [sources.analytics_engine]",
    headers={"Content-Type": "text/plain"},
)


class Answer(msgspec.Struct):
    data: list[Json]
    rows: int

    def __post_init__(self) -> None:
        if self.rows != len(self.data):
            raise ValueError(f"rows says {self.rows}, but data holds {len(self.data)}")


class Progress(msgspec.Struct):
    dataset: str  # With its account. Progress in one says nothing of another.
    until: int  # Epoch seconds. Every window before it is in the inbox.
    written: dict[str, int]  # Rows that may come again: fingerprint to the end of its window.
    newest_row: int = 0  # When it was written.


def _pace(timing: Timing) -> Iterator[None]:
    """Yields once for each request, and waits out a period whose calls are used up."""
    while True:
        began = timing.now()
        yield from repeat(None, CALLS_A_PERIOD)
        if (spent := (timing.now() - began).total_seconds()) < PERIOD_SECONDS:
            timing.sleep(PERIOD_SECONDS - max(spent, 0))


def pull_analytics_engine(engine: AnalyticsEngine, delivery: PullFiles, timing: Timing) -> None:
    end, dataset = to_ms(delivery.at) // 1000, f"{engine.account_id}/{engine.dataset}"
    done = delivery.progress(Progress)
    if done is None or done.dataset != dataset:
        done = Progress(dataset, until=0, written={})
    # A day is read again for the rows that showed up late.
    first = max(min(done.until, end) - DAY, end - HISTORY)
    emptied = None
    with Client(SERVICE, engine.api_url, timing, _pace(timing)) as client:
        for start in range(first, end, DAY):
            stop = min(start + DAY, end)
            answered = _rows(client, engine, range(start, stop), [done.newest_row])
            if answered is None:
                emptied = emptied or start
            rows = {fingerprint(r): r for r in map(trimmed_row, answered or ())}
            delivery.write([row for mark, row in rows.items() if mark not in done.written])
            # Later windows still come, but the next pull starts where this one did.
            if answered is not None and not emptied:
                recent = {mark: until for mark, until in done.written.items() if until > stop - DAY}
                newest_row = max([done.newest_row, *map(_written_at, answered)])
                done = Progress(dataset, stop, recent | dict.fromkeys(rows, stop), newest_row)
                delivery.save_progress(done)
    if emptied:
        raise CloseoutError(
            f"{SERVICE.title} answered 200 with no rows for a part of the day from"
            f" {iso(from_ms(emptied * 1000))} that had rows before. The next pull asks again."
            f" If the dataset was emptied on purpose, delete {delivery.name}'s files in"
            f" {delivery.folder.source_state}."
        )


def _written_at(row: Json) -> int:
    try:
        return parse_ms(f"{row.get('timestamp')}Z") // 1000
    except ValueError:
        return 0


def _rows(
    client: Client, engine: AnalyticsEngine, window: range, known: list[int], halvings: int = 0
) -> list[Json] | None:
    """The rows written in a window of epoch seconds, which is halved while it looks sampled.

    None if the answer is empty although the window holds a ``known`` second, which had a row.
    """
    query = (
        f"SELECT * FROM {engine.dataset} WHERE timestamp >= toDateTime({window.start})"
        f" AND timestamp < toDateTime({window.stop}) FORMAT JSON"
    )
    path = f"/accounts/{engine.account_id}/analytics_engine/sql"
    if not (rows := client.post(path, query.encode(), Answer).data):
        return None if any(second in window for second in known) else []
    if not all(map(_looks_sampled, rows)) or halvings == MOST_HALVINGS or len(window) <= 1:
        return rows
    middle, known = len(window) // 2, list(map(_written_at, rows))
    earlier = _rows(client, engine, window[:middle], known, halvings + 1)
    later = _rows(client, engine, window[middle:], known, halvings + 1)
    return None if earlier is None or later is None else earlier + later


def _looks_sampled(row: Json) -> bool:
    try:
        weight = float(row.get("_sample_interval", 1))
    except (TypeError, ValueError, OverflowError):
        return False
    return weight > 0 and weight % 10 == 0
