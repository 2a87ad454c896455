"""What was said about each incident. A message is stored first, and sent until that succeeds."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock

from pipelines.core.folder import DataFolder
from pipelines.core.times import iso, utc_now
from pipelines.notify.webhook import WebhookError, post
from pipelines.warehouse.sqlite import open_store

SCHEMA = [
    [
        """
        create table messages (
            id integer primary key,
            subject text not null,  -- A metric of an agent, or `refresh`.
            kind text not null check (kind in ('opened', 'recovered')),
            marker text not null,   -- An incident's first day, or a failure's text.
            text text not null,
            sent_at text
        )
        """
    ]
]


class Outbox:
    def __init__(self, store: sqlite3.Connection) -> None:
        self._store = store

    def open_marker(self, subject: str) -> str | None:
        """The marker of the incident that was announced and has not been called over."""
        query = "select kind, marker from messages where subject = ? order by id desc limit 1"
        last = self._store.execute(query, [subject]).fetchone()
        return last["marker"] if last and last["kind"] == "opened" else None

    def add(self, subject: str, kind: str, marker: str, text: str) -> None:
        self._store.execute(
            "insert into messages (subject, kind, marker, text) values (?, ?, ?, ?)",
            [subject, kind, marker, text],
        )

    def send(self, url: str) -> str | None:
        """Send what is waiting, in order. Gives the error that stopped it, if one did."""
        waiting = self._store.execute("select * from messages where sent_at is null order by id")
        for message in waiting.fetchall():
            try:
                post(url, message["text"])
            except WebhookError as error:
                return str(error)
            self._store.execute(
                "update messages set sent_at = ? where id = ?", [iso(utc_now()), message["id"]]
            )
        return None


@contextmanager
def open_outbox(folder: DataFolder) -> Iterator[Outbox]:
    with open_store(folder.alert_store, SCHEMA) as store, FileLock(folder.root / "alerts.lock"):
        yield Outbox(store)
