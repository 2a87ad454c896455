"""Posts to a Slack-compatible webhook. The URL is a secret, so errors and logs never show it."""

import html
import logging
import re

from pipelines.core.errors import CloseoutError
from pipelines.core.text import printable
from pipelines.core.transport import may_use_proxy, refuse_plain_http

TIMEOUT_SECONDS = 10
MAX_QUOTE_LENGTH = 300
MAX_RETRY_AFTER = 24 * 3600
_ERROR_CODE = re.compile(r"[a-z]+(_[a-z]+){1,6}")  # Any other body might echo the URL.
_ADVICE = "Check [alerts] webhook_url."
_BAD_MESSAGES = ("invalid_payload", "no_text", "msg_too_long")

logging.getLogger("httpx").setLevel(logging.WARNING)  # At INFO it logs each URL.


class WebhookError(CloseoutError):
    def __init__(
        self, message: str, retry_after: int | None = None, *, is_message_refused: bool = False
    ) -> None:
        super().__init__(message)
        self.retry_after = retry_after  # In seconds.
        self.is_message_refused = is_message_refused  # Other messages may still succeed.


class NoAnswerError(WebhookError):
    """The whole message was posted, so it has probably arrived."""


def post(url: str, text: str) -> None:
    import httpx  # Slow to load, and a folder without a webhook never posts.

    try:
        refuse_plain_http(url, "[alerts] webhook_url")
        payload, may_proxy = {"text": text, "unfurl_links": False}, may_use_proxy(url)
        response = httpx.post(url, json=payload, timeout=TIMEOUT_SECONDS, trust_env=may_proxy)
    except CloseoutError as error:
        raise WebhookError(str(error)) from None
    except httpx.ReadTimeout:
        raise NoAnswerError("The alert webhook took the message, but did not answer.") from None
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise WebhookError(
            f"The alert webhook could not be reached ({type(error).__name__}). {_ADVICE}"
        ) from None
    if response.is_success:
        return
    body = response.text.strip()
    code = body if _ERROR_CODE.fullmatch(body) and body not in url else None
    answer = f"The alert webhook answered {response.status_code}{f' ({code})' if code else ''}"
    if (seconds := _retry_after(response.headers.get("retry-after", "").strip())) is not None:
        raise WebhookError(f"{answer}, and asked to wait {seconds:,} seconds.", seconds)
    if code in _BAD_MESSAGES:
        raise WebhookError(f"{answer}, so that message is dropped.", is_message_refused=True)
    raise WebhookError(f"{answer}. {_ADVICE}")


def _retry_after(text: str) -> int | None:
    is_seconds = text.isascii() and text.isdigit() and len(text) < 10
    return min(int(text), MAX_RETRY_AFTER) if is_seconds else None


def link(base: str | None, path: str, text: str = "Open the dashboard") -> str | None:
    """Format a dashboard link, or return None without a base URL. Slack needs `&` escaped here."""
    return f"<{html.escape(base.rstrip('/') + path, quote=False)}|{text}>" if base else None


def message(headline: str, *lines: str | None, remark: str = "") -> str:
    """Format a bold headline and a remark, followed by the non-empty lines."""
    return "\n".join(filter(None, [f"*Closeout: {headline}* {remark}".rstrip(), *lines]))


def quote_for_message(text: str) -> str:
    """Quote untrusted text so that it cannot mention anyone, form a link or escape its quotes."""
    safe = (
        printable(text[:MAX_QUOTE_LENGTH]).replace("`", "'").replace("@", "@\N{ZERO WIDTH SPACE}")
    )
    return f"`{html.escape(safe, quote=False)}`"
