"""The outbox of webhook messages. Each message is stored first, then retried until it is sent."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from filelock import FileLock

from pipelines.core.folder import DataFolder
from pipelines.core.times import iso, parse_ms, to_ms, utc_now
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
    ],
    ["alter table messages add column not_before text"],  # When the webhook asked to wait.
]
MAX_WAIT_SECONDS = 10  # For a longer wait, a later refresh retries.


class Outbox:
    def __init__(self, store: sqlite3.Connection) -> None:
        self._store = store

    def open_marker(self, subject: str) -> str | None:
        """Return the marker of the subject's open incident, or None if no incident is open."""
        query = "select kind, marker from messages where subject = ? order by id desc limit 1"
        last = self._store.execute(query, [subject]).fetchone()
        return last["marker"] if last and last["kind"] == "opened" else None

    def has_message(self, subject: str, marker: str) -> bool:
        query = "select 1 from messages where subject = ? and marker = ?"
        return bool(self._store.execute(query, [subject, marker]).fetchone())

    def add(self, subject: str, kind: str, marker: str, text: str) -> None:
        self._store.execute(
            "insert into messages (subject, kind, marker, text) values (?, ?, ?, ?)",
            [subject, kind, marker, text],
        )

    def note_sent(self, subject: str, marker: str) -> None:
        """Record a message that the caller sends itself. ``remove`` undoes this."""
        self._store.execute(
            "insert into messages (subject, kind, marker, text, sent_at)"
            " values (?, 'opened', ?, '', ?)",
            [subject, marker, iso(utc_now())],
        )

    def remove(self, subject: str, marker: str) -> None:
        query = "delete from messages where subject = ? and marker = ?"
        self._store.execute(query, [subject, marker])

    def send(self, url: str) -> str | None:
        """Send the queued messages in order, and return the webhook's error, if any."""
        waiting = self._store.execute("select * from messages where sent_at is null order by id")
        refusal = None
        for message in waiting.fetchall():
            if message["not_before"] and parse_ms(message["not_before"]) > to_ms(utc_now()):
                return f"The alert webhook asked to wait until {message['not_before']}."
            try:
                post_with_retry(url, message["text"])
            except WebhookError as error:
                if error.retry_after:
                    until = utc_now() + timedelta(seconds=error.retry_after)
                    self._set_time(message["id"], "not_before", until)
                if not error.is_message_refused:
                    return str(error)
                refusal = str(error)  # Drop the message, or it would block all later messages.
            self._set_time(message["id"], "sent_at", utc_now())
        return refusal

    def _set_time(self, message_id: int, column: str, at: datetime) -> None:
        self._store.execute(f"update messages set {column} = ? where id = ?", [iso(at), message_id])


def post_with_retry(url: str, text: str) -> None:
    """Post a message, retrying once if the webhook asks for a short wait."""
    try:
        post(url, text)
    except WebhookError as error:
        if error.retry_after is None or error.retry_after > MAX_WAIT_SECONDS:
            raise
        time.sleep(error.retry_after)
        post(url, text)


@contextmanager
def open_outbox(folder: DataFolder) -> Iterator[Outbox]:
    with open_store(folder.alert_store, SCHEMA) as store, FileLock(folder.root / "alerts.lock"):
        yield Outbox(store)
