"""The server's one store of tokens. It is the board's database, and works without a board."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from pipelines.board.callers import OPERATOR, SENDER, Caller
from pipelines.board.errors import unauthenticated
from pipelines.board.schema import tokens, users
from pipelines.board.session import Row, Session, clean_name
from pipelines.board.store import Store
from pipelines.board.tokens import caller_for_token
from pipelines.core.settings import Settings

_ANY_SENDER = sa.select(tokens.c.id).where(tokens.c.role == SENDER).limit(1)
_SENDERS = (
    sa.select(tokens, users.c.email)
    .join(users, tokens.c.user_id == users.c.id)
    .where(tokens.c.role == SENDER, users.c.email.is_not(None))  # A forgotten user has none.
    .order_by(tokens.c.last_seen_at.nulls_first())
)


class Contact(NamedTuple):
    """What the store knows about one sender, from all of that sender's tokens."""

    last_seen_at: datetime | None
    client_version: str | None
    is_shared: bool
    is_revoked: bool


class TokenStore:
    def __init__(self, settings: Settings, store: Store, now: Callable[[], datetime]) -> None:
        self.settings, self.store, self._now = settings, store, now

    def caller(self, token: str) -> Caller:
        """Return the caller who owns a token, or raise a 401 error."""
        with self.store.reading() as connection:
            if caller := caller_for_token(connection, self.settings.flow, token.strip()):
                return caller
        raise unauthenticated("This token is unknown, revoked, or suspended after a restore.")

    def signed_in(self, cookie: str) -> Caller | None:
        """Return the caller who owns a sign-in cookie, or None."""
        with self.store.reading() as connection:
            return caller_for_token(connection, self.settings.flow, cookie, is_sign_in=True)

    @contextmanager
    def writing(self, caller: Caller = OPERATOR) -> Iterator[Session]:
        with self.store.writing() as connection:
            yield Session(connection, caller, self._now(), self.settings.flow)

    @contextmanager
    def reading(self, caller: Caller = OPERATOR) -> Iterator[Session]:
        with self.store.reading() as connection:
            yield Session(connection, caller, self._now(), self.settings.flow)

    def has_senders(self) -> bool:
        """Whether a sender's token was ever created. Revoking the last one must open no door."""
        with self.store.reading() as connection:
            return connection.scalar(_ANY_SENDER) is not None

    def token_ids_of(self, sender: str) -> list[str]:
        """Return the ids of a sender's tokens, including revoked tokens."""
        rows = self._tokens_by_sender().get(clean_name(sender).lower(), [])
        return [token["id"] for token in rows]

    def record_contact(self, token_id: str, **columns: object) -> None:
        with self.writing() as session:
            session.update(tokens, columns, id=token_id)

    def contacts(self) -> dict[str, Contact]:
        return {
            sender: Contact(
                rows[-1]["last_seen_at"],
                next(filter(None, (token["client_version"] for token in reversed(rows))), None),
                all(token["is_shared"] for token in rows),
                all(token["revoked_at"] for token in rows),
            )
            for sender, rows in self._tokens_by_sender().items()
        }

    def _tokens_by_sender(self) -> dict[str, list[Row]]:
        """Return each sender's tokens, with the most recently used one last."""
        by_sender: dict[str, list[Row]] = {}
        with self.reading() as session:
            for token in session.rows(_SENDERS):
                by_sender.setdefault(token["email"], []).append(token)
        return by_sender
