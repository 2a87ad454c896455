"""Decides who may send to the receiver, and records when each sender was last in contact."""

import hmac
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from math import ceil

from fastapi import HTTPException

from pipelines.board.callers import SENDER, TOKEN_PREFIX, Caller
from pipelines.board.errors import BoardError
from pipelines.core.settings import Settings
from pipelines.operations.boards import open_tokens
from pipelines.web.access import INGEST_TOKEN_VARIABLE
from pipelines.web.rate_limit import RateLimit

CONTACT_INTERVAL = timedelta(minutes=1)  # A token's row is written at most this often.
RETRY_SOON = {"Retry-After": "5"}
_OFF = (
    "The receiver is off. Where the server runs, use `closeout token create --role sender`, or set"
    f" {INGEST_TOKEN_VARIABLE}."
)
_INGEST = Caller(role=SENDER, projects=frozenset(), name=INGEST_TOKEN_VARIABLE)


@dataclass
class Sender:
    """What this server remembers about one token that sends."""

    caller: Caller
    limit: RateLimit
    recorded_at: datetime | None = None
    client_version: str | None = None


class SenderAccess:
    def __init__(
        self, settings: Settings, ingest_token: str | None, now: Callable[[], datetime]
    ) -> None:
        self._settings, self._ingest_token, self._now = settings, ingest_token, now
        self._senders: dict[Caller, Sender] = {}

    def is_on(self) -> bool:
        """Whether any token can send. The store is read each time, so no restart is needed."""
        if self._ingest_token:
            return True
        return self._settings.folder.has_tokens and open_tokens(self._settings).has_senders()

    def admit(self, authorization: str) -> Sender:
        """Return the sender of a request with this header, or raise HTTPException."""
        try:
            caller = self._caller(authorization)
        except BoardError as error:
            if error.status != 401:
                raise HTTPException(503, "The tokens cannot be read.", RETRY_SOON) from None
            raise HTTPException(401, str(error), {"WWW-Authenticate": "Bearer"}) from None
        new = Sender(caller, RateLimit(is_shared=not caller.own_requester))
        sender = self._senders.setdefault(caller, new)
        if wait := ceil(sender.limit.admit(self._now())):
            message = f"This token is over its rate limit. Send again in {wait} s."
            raise HTTPException(429, message, {"Retry-After": str(wait)})
        return sender

    def record_contact(self, sender: Sender, client_version: str | None = None) -> None:
        """Store the time of an accepted request, unless a recent one is stored."""
        now, token_id = self._now(), sender.caller.token_id
        # The many clients of a shared token can have different versions.
        is_upgraded = client_version not in (None, sender.client_version) and not (
            sender.caller.is_shared and sender.client_version
        )
        is_recent = sender.recorded_at and abs(now - sender.recorded_at) < CONTACT_INTERVAL
        if token_id and (is_upgraded or not is_recent):
            sender.recorded_at, sender.client_version = now, client_version or sender.client_version
            version = {"client_version": client_version} if client_version else {}
            with suppress(BoardError):  # The data is stored, so the request has succeeded.
                open_tokens(self._settings).record_contact(token_id, last_seen_at=now, **version)

    def _caller(self, authorization: str) -> Caller:
        scheme, _, offered = authorization.partition(" ")
        offered = offered.strip() if scheme.lower() == "bearer" else ""
        ingest_token = (self._ingest_token or "").encode()
        if ingest_token and hmac.compare_digest(offered.encode("latin-1"), ingest_token):
            return _INGEST
        is_stored = offered.startswith(TOKEN_PREFIX) and self._settings.folder.has_tokens
        if is_stored and (caller := open_tokens(self._settings).caller(offered)).role == SENDER:
            return caller
        if not self.is_on():
            raise HTTPException(404, _OFF)
        advice = "Send a sender's token or the ingest token as `Authorization: Bearer TOKEN`."
        raise BoardError(401, "UNAUTHENTICATED", advice)
