"""Pulls run records and live run ids from Switchboard's run store.

The token can delete runs too, so this module holds the only three routes it is ever sent to.
"""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct
from msgspec.json import encode

from pipelines.core.errors import CloseoutError
from pipelines.core.settings import RunStore
from pipelines.core.times import to_ms
from pipelines.producers.switchboard.trimming import trim_counts, trim_record
from pipelines.sources.client import Client, Service, Timing
from pipelines.sources.pull_files import PullFiles, fingerprint

PAGE_SIZE = 200
MAX_PAGES = 10_000
SERVICE = Service(
    title="The run store",
    token_variable="CLOSEOUT_RUN_STORE_TOKEN",
    token_advice="holds the store's token",
    settings_advice="url and store_key in [sources.run_store]",
    headers={"Content-Type": "application/json"},
)


class Cursor(Struct, frozen=True, rename="camel"):
    finished_at: int | float
    id: str


class Page(Struct, rename="camel"):
    items: list[Any]
    next_before: Cursor | None = None


class LiveRun(Struct, rename="camel"):
    run_id: str


class Live(Struct):
    runs: list[LiveRun]


class Health(Struct, rename="camel"):
    failed_writes: dict[str, Any]


class Progress(Struct):
    listed: set[str] = set()  # The fingerprints of the last complete listing.


def pull_run_store(store: RunStore, files: PullFiles, timing: Timing) -> None:
    """Write changed records, the live run ids and the failed-write counts to one inbox file."""
    at, key = to_ms(files.at), {"storeKey": store.store_key}
    progress = files.progress(Progress) or Progress()
    with Client(SERVICE, store.url, timing) as client:
        # In this order, a run that ends in between is live or closed, and so is not swept.
        live = client.post("/runs/live", encode(key), Live)
        records = {fingerprint(r): r for r in map(trim_record, _list_records(client, key))}
        events: list[object] = [
            {"record": record, "writtenAt": at}
            for digest, record in records.items()
            if digest not in progress.listed
        ]
        # The live ids follow the records in one file. Alone, they would get closed runs swept.
        events.append({"at": at, "liveRunIds": [run.run_id for run in live.runs]})
        try:
            health = client.post("/runs/metrics-health", encode(key), Health)
            events.append({"at": at, "failedWrites": trim_counts(health.failed_writes)})
        except CloseoutError as error:
            raise CloseoutError(f"{error} Only /runs/metrics-health failed.") from None
        finally:  # Write the runs even if the counters could not be fetched.
            files.write(events)
            files.save_progress(Progress(set(records)))


def _list_records(client: Client, key: dict[str, str]) -> Iterator[object]:
    """Yield every record in the store, since a record can change but keep its finish time."""
    cursors: set[Cursor] = set()
    last: Cursor | None = None
    for _ in range(MAX_PAGES):
        position = {"before": last.finished_at, "beforeId": last.id} if last else {}
        page = client.post("/runs/list", encode({**key, "limit": PAGE_SIZE, **position}), Page)
        yield from page.items
        if (cursor := page.next_before) is None:
            return
        if cursor in cursors or (last and cursor.finished_at > last.finished_at):
            problem = "a cursor that does not advance"
            break
        cursors.add(last := cursor)
    else:
        problem = f"more than {MAX_PAGES:,} pages"
    raise CloseoutError(
        f"{SERVICE.title} answered 200 with {problem}."
        " Check that /runs/list honours before and beforeId, and that no proxy caches it."
    )
