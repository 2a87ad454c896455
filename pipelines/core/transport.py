"""Keep tokens and other secrets from crossing the network unencrypted."""

import ipaddress
import os
from urllib.parse import urlsplit

from pipelines.core.errors import CloseoutError
from pipelines.core.text import printable

ALLOW_HTTP_VARIABLE = "CLOSEOUT_ALLOW_HTTP"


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
