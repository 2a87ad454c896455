"""Rules for every HTTP client: keep secrets encrypted on the network, and when to retry."""

import ipaddress
import os
from datetime import datetime
from email.utils import parsedate_to_datetime
from urllib.parse import urlsplit

from pipelines.core.errors import CloseoutError
from pipelines.core.text import printable
from pipelines.core.times import to_ms

ALLOW_HTTP_VARIABLE = "CLOSEOUT_ALLOW_HTTP"
BACKOFF_SECONDS = (1, 4, 16)
MAX_WAIT_SECONDS = 330  # Cloudflare's block lasts five minutes.


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def refuse_plain_http(url: str, setting: str) -> None:
    """Raise if ``url``, from ``setting``, is plain HTTP to a remote host that is not allowed.

    Call this before sending. The error names only the host, as the rest of a URL can be a secret.
    """
    host = _plain_http_host(url)
    allowed = os.environ.get(ALLOW_HTTP_VARIABLE, "").lower().replace(",", " ").split()
    if host and not is_loopback(host) and host not in allowed:
        raise CloseoutError(
            f"{setting} starts with http://, so secrets would cross the network unencrypted."
            f" Use https://, or set {ALLOW_HTTP_VARIABLE}={printable(host)} if you trust"
            " the network."
        )


def may_use_proxy(url: str) -> bool:
    """Return httpx's ``trust_env``: false for loopback HTTP, which a proxy would send elsewhere."""
    return not is_loopback(_plain_http_host(url) or "")


def _plain_http_host(url: str) -> str | None:
    try:
        parts = urlsplit(url)
    except ValueError:
        raise CloseoutError("A URL has a malformed host. Check its square brackets.") from None
    return parts.hostname if parts.scheme == "http" else None


def parse_retry_after(retry_after: str, now: datetime) -> float:
    """Parse a Retry-After header, in seconds or as a date, to seconds. Return 0 if invalid."""
    try:
        if retry_after.replace(".", "", 1).isdecimal():
            return float(retry_after)
        return (to_ms(parsedate_to_datetime(retry_after)) - to_ms(now)) / 1000
    except (ValueError, OverflowError):
        return 0
