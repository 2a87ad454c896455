"""A Slack-compatible incoming webhook. Its URL is a secret, so no error or log line holds it."""

import html
import logging
import re

from pipelines.core.errors import CloseoutError
from pipelines.core.text import printable
from pipelines.core.transport import may_use_proxy, refuse_plain_http

TIMEOUT_SECONDS = 10
LONGEST_QUOTE = 300
LONGEST_RETRY_AFTER = 24 * 3600
_ERROR_WORD = re.compile(r"[a-z]+(_[a-z]+){1,6}")  # Any other body might echo the URL.
_ADVICE = "Check [alerts] webhook_url."
_BAD_MESSAGES = ("invalid_payload", "no_text", "msg_too_long")

logging.getLogger("httpx").setLevel(logging.WARNING)  # At INFO it logs each URL.


class WebhookError(CloseoutError):
    def __init__(
        self, message: str, retry_after: int | None = None, *, is_message_refused: bool = False
    ) -> None:
        super().__init__(message)
        self.retry_after = retry_after  # In seconds.
        self.is_message_refused = is_message_refused  # The fault is this message's alone.


def post(url: str, text: str) -> None:
    import httpx  # Slow to load, and a folder without a webhook never posts.

    try:
        refuse_plain_http(url, "[alerts] webhook_url")
        message = {"text": text, "unfurl_links": False}
        response = httpx.post(
            url, json=message, timeout=TIMEOUT_SECONDS, trust_env=may_use_proxy(url)
        )
    except CloseoutError as error:
        raise WebhookError(str(error)) from None
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise WebhookError(
            f"The alert webhook could not be reached ({type(error).__name__}). {_ADVICE}"
        ) from None
    if response.is_success:
        return
    body = response.text.strip()
    word = body if _ERROR_WORD.fullmatch(body) and body not in url else None
    answer = f"The alert webhook answered {response.status_code}{f' ({word})' if word else ''}"
    if (seconds := _retry_after(response.headers.get("retry-after", "").strip())) is not None:
        raise WebhookError(f"{answer}, and asked to wait {seconds:,} seconds.", seconds)
    if word in _BAD_MESSAGES:
        raise WebhookError(f"{answer}, so that message is dropped.", is_message_refused=True)
    raise WebhookError(f"{answer}. {_ADVICE}")


def _retry_after(text: str) -> int | None:
    is_seconds = text.isascii() and text.isdigit() and len(text) < 10
    return min(int(text), LONGEST_RETRY_AFTER) if is_seconds else None


def link(url: str, text: str) -> str:
    """Slack reads `&` as the start of an entity, in a link's address too."""
    return f"<{html.escape(url, quote=False)}|{text}>"


def dashboard_link(base: str | None, path: str) -> list[str]:
    """A message's last line, if the dashboard's address is known."""
    return [link(base.rstrip("/") + path, "Open the dashboard")] if base else []


def quoted(text: str) -> str:
    """Text from an event, which can neither mention anyone nor link nor leave its quotes."""
    inert = printable(text[:LONGEST_QUOTE]).replace("`", "'").replace("@", "@\N{ZERO WIDTH SPACE}")
    return f"`{html.escape(inert, quote=False)}`"
