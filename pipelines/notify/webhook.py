"""A Slack-compatible incoming webhook. Its URL is a secret, so no error or log line holds it."""

import html
import logging

import httpx

from pipelines.core.errors import CloseoutError
from pipelines.core.text import printable

TIMEOUT_SECONDS = 10
LONGEST_QUOTE = 300

logging.getLogger("httpx").setLevel(logging.WARNING)  # At INFO it logs each URL.


class WebhookError(CloseoutError):
    pass


def post(url: str, text: str) -> None:
    try:
        response = httpx.post(
            url, json={"text": text, "unfurl_links": False}, timeout=TIMEOUT_SECONDS
        )
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        problem = f"could not be reached ({type(error).__name__})"
    else:
        if response.is_success:
            return
        problem = f"answered {response.status_code}"
    raise WebhookError(f"The alert webhook {problem}. Check [alerts] webhook_url.")


def quoted(text: str) -> str:
    """Text from an event, which can neither mention anyone nor link nor leave its quotes."""
    inert = printable(text[:LONGEST_QUOTE]).replace("`", "'").replace("@", "@\N{ZERO WIDTH SPACE}")
    return f"`{html.escape(inert, quote=False)}`"
