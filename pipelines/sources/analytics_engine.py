"""Pulls Switchboard's data points from Cloudflare Workers Analytics Engine."""

from collections.abc import Iterator
from itertools import repeat

import msgspec

from pipelines.core.errors import CloseoutError
from pipelines.core.json import Json
from pipelines.core.settings import AnalyticsEngine
from pipelines.core.times import from_ms, iso, parse_ms, to_ms
from pipelines.producers.switchboard.trimming import trim_row
from pipelines.sources.client import Client, Service, Timing
from pipelines.sources.pull_files import PullFiles, fingerprint

DAY = 86_400
HISTORY = 92 * DAY
MAX_HALVINGS = 5
# Half of the account's allowance: going over it would block the account's other users too.
CALLS_PER_PERIOD, PERIOD_SECONDS = 600, 300
SERVICE = Service(
    title="Analytics Engine",
    token_variable="CLOSEOUT_CLOUDFLARE_TOKEN",
    token_advice="holds a token with Account Analytics: Read for this account",
    settings_advice="account_id, dataset and api_url in [sources.analytics_engine]",
    headers={"Content-Type": "text/plain"},
)


class Response(msgspec.Struct):
    data: list[Json]
    rows: int

    def __post_init__(self) -> None:
        if self.rows != len(self.data):
            raise ValueError(f"rows says {self.rows}, but data holds {len(self.data)}")


class Progress(msgspec.Struct):
    dataset: str  # Includes the account id. Progress restarts if either changes.
    until: int  # Epoch seconds. Every window before it is in the inbox.
    written: dict[str, int]  # The window's end, by fingerprint, for rows that may be read again.
    newest_row: int = 0  # Its timestamp, in epoch seconds.


def _pace(timing: Timing) -> Iterator[None]:
    """Yield once per request, sleeping until the period ends when its quota is used up."""
    while True:
        began = timing.now()
        yield from repeat(None, CALLS_PER_PERIOD)
        if (spent := (timing.now() - began).total_seconds()) < PERIOD_SECONDS:
            timing.sleep(PERIOD_SECONDS - max(spent, 0))


def pull_analytics_engine(engine: AnalyticsEngine, files: PullFiles, timing: Timing) -> None:
    """Write new rows to the inbox one day at a time, saving progress after each day."""
    end, dataset = to_ms(files.at) // 1000, f"{engine.account_id}/{engine.dataset}"
    progress = files.progress(Progress)
    if progress is None or progress.dataset != dataset:
        progress = Progress(dataset, until=0, written={})
    # A day is read again for the rows that showed up late.
    first = max(min(progress.until, end) - DAY, end - HISTORY)
    empty_from = None
    with Client(SERVICE, engine.api_url, timing, _pace(timing)) as client:
        for start in range(first, end, DAY):
            stop = min(start + DAY, end)
            response = _fetch_rows(client, engine, range(start, stop), [progress.newest_row])
            if response is None:
                empty_from = empty_from or start
            rows = {fingerprint(r): r for r in map(trim_row, response or ())}
            files.write([row for key, row in rows.items() if key not in progress.written])
            # After an empty window, keep reading but stop saving, so the next pull retries it.
            if response is not None and not empty_from:
                recent = {
                    key: until for key, until in progress.written.items() if until > stop - DAY
                }
                newest_row = max([progress.newest_row, *map(_written_at, response)])
                progress = Progress(dataset, stop, recent | dict.fromkeys(rows, stop), newest_row)
                files.save_progress(progress)
    if empty_from:
        raise CloseoutError(
            f"{SERVICE.title} answered 200 with no rows for a part of the day from"
            f" {iso(from_ms(empty_from * 1000))} that had rows before. The next pull will retry."
            f" If the dataset was emptied on purpose, delete {files.name}'s files in"
            f" {files.folder.source_state}."
        )


def _written_at(row: Json) -> int:
    """Return a row's timestamp in epoch seconds, or 0 if it is invalid."""
    try:
        return parse_ms(f"{row.get('timestamp')}Z") // 1000
    except ValueError:
        return 0


def _fetch_rows(
    client: Client, engine: AnalyticsEngine, window: range, known: list[int], halvings: int = 0
) -> list[Json] | None:
    """Fetch a window of epoch seconds, halving the window while its rows look sampled.

    Returns None if the response is empty although a ``known`` second in the window had a row.
    """
    query = (
        f"SELECT * FROM {engine.dataset} WHERE timestamp >= toDateTime({window.start})"
        f" AND timestamp < toDateTime({window.stop}) FORMAT JSON"
    )
    path = f"/accounts/{engine.account_id}/analytics_engine/sql"
    if not (rows := client.post(path, query.encode(), Response).data):
        return None if any(second in window for second in known) else []
    if not all(map(_looks_sampled, rows)) or halvings == MAX_HALVINGS or len(window) <= 1:
        return rows
    middle, known = len(window) // 2, list(map(_written_at, rows))
    earlier = _fetch_rows(client, engine, window[:middle], known, halvings + 1)
    later = _fetch_rows(client, engine, window[middle:], known, halvings + 1)
    return None if earlier is None or later is None else earlier + later


def _looks_sampled(row: Json) -> bool:
    try:
        weight = float(row.get("_sample_interval", 1))
    except (TypeError, ValueError, OverflowError):
        return False
    return weight > 0 and weight % 10 == 0
