"""Authenticates requests, and defines the security headers."""

import base64
import binascii
import hashlib
import hmac
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from fastapi import Request

from pipelines.board.callers import ANONYMOUS, DASHBOARD, TOKEN_PREFIX, Caller
from pipelines.board.errors import BoardError, forbidden
from pipelines.core.transport import is_loopback
from pipelines.web.render import BOARD_SCRIPT, RESET_SCRIPT

if TYPE_CHECKING:
    from pipelines.board.token_store import TokenStore

TOKEN_VARIABLE = "CLOSEOUT_TOKEN"
INGEST_TOKEN_VARIABLE = "CLOSEOUT_INGEST_TOKEN"
COOKIE = "closeout_sign_in"
SHARED_TOKEN_READS_NOTHING = "A shared token can only send. It reads nothing."

_SCRIPT_HASHES = " ".join(
    f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"
    for script in (RESET_SCRIPT, BOARD_SCRIPT)
)

SECURITY_HEADERS = {
    # Allow only our own two scripts and no other host, in case an id contains markup.
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:;"
    f" script-src {_SCRIPT_HASHES}; connect-src 'self'; form-action 'self';"
    " base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",  # `no-referrer` would make a form's Origin null.
    "Cache-Control": "private, no-cache",
}


class NotAdmittedError(BoardError):
    """The request has no valid credential."""


@dataclass(frozen=True)
class Access:
    token: str | None = field(default=None, repr=False)
    is_behind_proxy: bool = False
    public_hosts: Collection[str] = ()
    is_on_loopback: bool = True

    @property
    def is_open_to_others(self) -> bool:
        """Whether other machines can reach the server, and no dashboard token is set."""
        is_public = self.is_behind_proxy or not all(map(is_loopback, self.public_hosts))
        return is_public and not self.token

    @property
    def dashboard_cookie(self) -> str | None:
        """The cookie for signing in with the dashboard token. A new token invalidates it."""
        return self.token and hmac.new(self.token.encode(), COOKIE.encode(), "sha256").hexdigest()

    def is_token(self, offered: bytes) -> bool:
        return bool(self.token and hmac.compare_digest(offered, self.token.encode()))

    def caller(self, request: Request, tokens: "TokenStore | None") -> Caller:
        """Identify the request's caller, or raise NotAdmittedError."""
        offered = _offered_token(request)
        is_dashboard_token = self.is_token(offered)
        if tokens and offered.startswith(TOKEN_PREFIX.encode()) and not is_dashboard_token:
            return tokens.caller(offered.decode(errors="replace"))
        cookie = None if _is_bearer(request) else request.cookies.get(COOKIE)
        if tokens and cookie and (signed_in := tokens.signed_in(cookie)):
            return signed_in
        own_cookie = (self.dashboard_cookie or "").encode()
        if is_dashboard_token or (cookie and hmac.compare_digest(cookie.encode(), own_cookie)):
            return DASHBOARD
        # Check the host against DNS rebinding, where a web page points its name at loopback.
        host = request.url.hostname or ""
        if tokens:
            is_local = self.is_on_loopback and is_loopback(host) and not self.is_open_to_others
            # Senders reach the server through a proxy, whose requests look like loopback.
            if self.token or offered or not is_local or tokens.has_senders():
                raise NotAdmittedError(401, "UNAUTHENTICATED", "Give a token, or sign in with one.")
        elif self.token or not self.is_on_loopback:
            raise NotAdmittedError(401, "UNAUTHENTICATED", "Give the token as the password.")
        elif not (self.is_behind_proxy or is_loopback(host) or host in self.public_hosts):
            message = f"To be reached by another name, set {TOKEN_VARIABLE}."
            raise NotAdmittedError(403, "FORBIDDEN", message)
        return ANONYMOUS

    def refuse_if_cross_site(self, request: Request) -> None:
        """Refuse a post from another website, to which a browser would add its credentials."""
        fetch_site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
        is_own = fetch_site in (None, "same-origin", "none")
        if origin and not fetch_site:
            own_host = re.sub(r"^https?://", "", origin.lower())
            is_own = own_host == request.url.netloc.lower() or own_host in self.public_hosts
        if request.method != "GET" and not is_own:
            raise forbidden("A form on another site cannot post here.")


def caller_of(request: Request) -> Caller:
    caller: Caller = getattr(request.state, "caller", ANONYMOUS)
    return caller


def _is_bearer(request: Request) -> bool:
    return request.headers.get("authorization", "").lower().startswith("bearer ")


def _offered_token(request: Request) -> bytes:
    scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
    sent = credentials.strip().encode("latin-1")
    if _is_bearer(request):
        return sent
    try:
        return base64.b64decode(sent).partition(b":")[2] if scheme.lower() == "basic" else b""
    except binascii.Error:
        return b""
