"""Calls a Closeout server with the standard library, which imports far faster than httpx."""

import json
import re
import threading
import time
from contextlib import suppress
from functools import cached_property
from http.client import HTTPException
from typing import Any
from urllib import request
from urllib.error import URLError

from pipelines.client.versions import WHEEL_PATH
from pipelines.core.errors import CloseoutError
from pipelines.core.times import utc_now
from pipelines.core.transport import (
    BACKOFF_SECONDS,
    MAX_WAIT_SECONDS,
    may_use_proxy,
    parse_retry_after,
    refuse_plain_http,
)
from pipelines.sources.bearer import Token

TOKEN_VARIABLE = "CLOSEOUT_INGEST_TOKEN"
TIMEOUT_SECONDS = 120
MAX_ANSWER_BYTES = 16 * 1024 * 1024
_CHECK_URL = "Check that the URL is the dashboard's"

Answer = tuple[int, str, bytes]  # The status, the Retry-After header and the body.


def server_url(url: str) -> str:
    """Check the URL that the user gave, and return it without a route or a final slash."""
    if not re.fullmatch(r"https?://[^\s/@?#]+(/[^\s?#]*)?", url):
        raise CloseoutError(
            "The first argument is the receiver's URL, such as https://closeout.example."
        )
    refuse_plain_http(url, "The receiver's URL")
    return re.sub(r"/v1(/\w+)?/?$", "", url).rstrip("/")


class Server:
    """Posts to the server, retries temporary failures, and raises CloseoutError for the rest."""

    def __init__(self, url: str, token: Token) -> None:
        self._url, self._token = url, token

    def check_in(self, version: str, facts_digest: str) -> str:
        """Tell the server that this client is alive, and return the id of the server's history."""
        body = json.dumps({"clientVersion": version, "factsDigest": facts_digest}).encode()
        return str(self._post("/v1/check-in", body, "application/json", "historyId")["historyId"])

    def send(self, bundles: bytes) -> Any:
        return self._post("/v1/facts", bundles, "application/x-ndjson", "accepted")

    def _post(self, path: str, body: bytes, content_type: str, expected_key: str) -> Any:
        headers = {
            "Authorization": f"Bearer {self._token.secret}",
            "Content-Type": content_type,
            "User-Agent": "closeout-push",
        }
        backoffs = list(BACKOFF_SECONDS)
        while True:
            answer, wait = self._attempt(request.Request(self._url + path, body, headers)), 0.0
            if isinstance(answer, str):
                problem, may_retry = f"{answer}. {_CHECK_URL}, and that the server is up", True
            else:
                status, retry_after, content = answer
                with suppress(ValueError, RecursionError):
                    parsed = json.loads(self._token.redact_data(content))
                    if status < 300 and isinstance(parsed, dict) and expected_key in parsed:
                        return parsed
                problem = self._describe(status, content)
                may_retry = status in (408, 429) or status >= 500
                wait = parse_retry_after(retry_after, utc_now())
            if not (may_retry and backoffs) or wait > MAX_WAIT_SECONDS:
                raise CloseoutError(f"The receiver {problem}.")
            time.sleep(max(backoffs.pop(0), wait))

    def _attempt(self, call: request.Request) -> Answer | str:
        """Send one request, and return its answer or what went wrong."""
        results: list[Answer | str] = []

        def exchange() -> None:
            try:
                with self._opener.open(call, timeout=TIMEOUT_SECONDS) as response:
                    retry_after = response.headers.get("Retry-After", "")
                    results.append((response.status, retry_after, response.read(MAX_ANSWER_BYTES)))
            except URLError as error:
                is_untrusted = hasattr(error.reason, "verify_code")
                results.append(
                    "has a certificate that is not trusted"
                    if is_untrusted
                    else "could not be reached"
                )
            except (OSError, HTTPException, ValueError, OverflowError) as error:
                # The error's text can quote what the server sent.
                results.append(f"gave no valid answer ({type(error).__name__})")

        # A socket times each read alone, so only a thread can give up on a trickle.
        thread = threading.Thread(target=exchange, daemon=True)
        thread.start()
        thread.join(TIMEOUT_SECONDS)
        return results[0] if results else f"did not finish answering in {TIMEOUT_SECONDS} s"

    @cached_property
    def _opener(self) -> request.OpenerDirector:
        """An opener with no handler for redirects, which would take the token elsewhere."""
        opener = request.OpenerDirector()
        opener.add_handler(request.HTTPHandler())
        opener.add_handler(request.UnknownHandler())
        if may_use_proxy(self._url):
            opener.add_handler(request.ProxyHandler())
        if self._url.startswith("https:"):
            import ssl

            import truststore  # Uses the system's certificates, which macOS's Python does not.

            context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            opener.add_handler(request.HTTPSHandler(context=context))
        return opener

    def _describe(self, status: int, content: bytes) -> str:
        """Return what the server answered, and what to do about it."""
        text = content.decode(errors="replace")
        if title := re.search(r"<title>([^<]*)", text, re.IGNORECASE):  # A proxy's error page.
            text = title[1].removeprefix(f"{status} ")
        with suppress(ValueError, RecursionError, LookupError, TypeError):
            text = str(json.loads(text)["error"])
        if status == 409:
            advice = f"Run `pipx install --force {self._url}{WHEEL_PATH}`"
        elif status in (401, 403):
            advice = f"Check that {TOKEN_VARIABLE} is a sender's token or the ingest token"
        elif status == 413:
            advice = "Have the server's proxy allow bodies of 20 MiB"
        elif status in (502, 504):
            advice = "The server behind the proxy is down or busy. Push again later"
        elif status in (408, 429) or status >= 500:
            advice = "Push again later"
        elif 300 <= status < 400:
            advice = f"Redirects are not followed. {_CHECK_URL}"
        elif status in (404, 405):
            advice = f"{_CHECK_URL}, that its receiver is on, and that this client is not too new"
        else:
            advice = _CHECK_URL
        return f"answered {status}{self._token.excerpt(text)}. {advice}"
