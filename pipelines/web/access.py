"""Who may see the dashboard."""

import base64
import binascii
import hashlib
import hmac
import ipaddress
from collections.abc import Collection
from dataclasses import dataclass, field

from fastapi import Request, Response
from fastapi.responses import PlainTextResponse

from pipelines.web.form import RESET_SCRIPT

TOKEN_VARIABLE = "CLOSEOUT_TOKEN"
INGEST_TOKEN_VARIABLE = "CLOSEOUT_INGEST_TOKEN"

_SCRIPT_HASH = base64.b64encode(hashlib.sha256(RESET_SCRIPT.encode()).digest()).decode()

SECURITY_HEADERS = {
    # No script but the form's own runs and nothing is fetched, whatever an id holds.
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:;"
    f" script-src 'sha256-{_SCRIPT_HASH}'; form-action 'self';"
    " base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "private, no-cache",
}


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


@dataclass(frozen=True)
class Access:
    token: str | None = field(default=None, repr=False)
    is_behind_proxy: bool = False
    public_hosts: Collection[str] = ()

    @property
    def is_open_to_others(self) -> bool:
        """It expects requests from beyond this machine, and asks them for nothing."""
        is_public = self.is_behind_proxy or not all(map(is_loopback, self.public_hosts))
        return is_public and not self.token

    def refusal(self, request: Request) -> Response | None:
        if self.token:
            if hmac.compare_digest(_offered(request), self.token.encode()):
                return None
            challenge = {"WWW-Authenticate": 'Basic realm="Closeout", charset="UTF-8"'}
            return PlainTextResponse("Give the token as the password.", 401, challenge)
        # A web page elsewhere can point its own name at loopback, and then read the answers.
        host = request.url.hostname or ""
        if self.is_behind_proxy or is_loopback(host) or host in self.public_hosts:
            return None
        return PlainTextResponse(f"To be reached by another name, set {TOKEN_VARIABLE}.", 403)


def _offered(request: Request) -> bytes:
    scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
    sent = credentials.strip().encode("latin-1")
    if scheme.lower() == "bearer":
        return sent
    try:
        return base64.b64decode(sent).partition(b":")[2] if scheme.lower() == "basic" else b""
    except binascii.Error:
        return b""
