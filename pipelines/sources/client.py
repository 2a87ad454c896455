"""An HTTP client for one service, with a deadline, limited retries and one-line errors."""

import asyncio
import logging
import re
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple, TypeVar

import httpx
import msgspec

from pipelines.core.errors import CloseoutError
from pipelines.core.times import to_ms, utc_now
from pipelines.core.transport import (
    BACKOFF_SECONDS,
    MAX_WAIT_SECONDS,
    may_use_proxy,
    parse_retry_after,
    refuse_plain_http,
)
from pipelines.ingest.json_text import repair_json
from pipelines.sources.bearer import Token

MAX_REDIRECTS = 3
T = TypeVar("T")
_ETAG = re.compile(r"[!-~]{1,200}")

# These libraries log URLs and the server's headers, either of which can hold a secret.
logging.getLogger("httpx").setLevel(logging.WARNING)
logging.getLogger("httpcore").setLevel(logging.WARNING)

# With the hook, 1e999 is a bad number in one field and not a bad answer.
_parse = msgspec.json.Decoder(float_hook=float).decode
_tls_context = cache(httpx.create_ssl_context)  # Reading the certificates is slow.


class Service(NamedTuple):
    """How to call a service, and what to tell someone to check when a call fails."""

    title: str
    token_variable: str
    token_advice: str
    settings_advice: str
    headers: Mapping[str, str]
    follows_redirects: bool = False  # Only to the same scheme, host and port.
    key_header: str | None = None  # The header for the token, if it is not a bearer token.


class Timing(NamedTuple):
    now: Callable[[], datetime]
    sleep: Callable[[float], object]
    timeout: float


REAL_TIME = Timing(utc_now, time.sleep, timeout=60)


class NotFoundAtServiceError(CloseoutError):
    """The service answered 404."""


class _AttemptError(Exception):
    raised_as = CloseoutError  # If no attempt is left.

    def __init__(self, problem: str, advice: str, *, may_retry: bool = True, wait: float = 0):
        self.problem, self.advice, self.may_retry, self.wait = problem, advice, may_retry, wait


class Client(ExitStack):
    """Calls a service, raising CloseoutError on failure. Each request first advances ``pace``."""

    def __init__(self, service: Service, url: str, timing: Timing, pace: Iterable[None] = ()):
        super().__init__()
        self._service, self._url, self._timing = service, url.rstrip("/"), timing
        self._pace = iter(pace)
        refuse_plain_http(url, f"{service.title}'s URL")
        self._token = Token(service.token_variable, service.title)
        secret = self._token.secret if service.key_header else f"Bearer {self._token.secret}"
        self._http = httpx.AsyncClient(
            headers={**service.headers, service.key_header or "Authorization": secret},
            verify=_tls_context(),
            timeout=None,
            trust_env=may_use_proxy(url),
        )
        # httpx times each read alone, so a trickle would never end. A task can be cancelled.
        self._runner = self.enter_context(asyncio.Runner(loop_factory=asyncio.new_event_loop))
        self.callback(lambda: self._runner.run(self._http.aclose()))

    def post(self, path: str, body: bytes, shape: type[T]) -> T:
        return self._call("POST", path, lambda answer: self._read(answer, shape), content=body)

    def get(self, path: str, shape: type[T]) -> T:
        return self._call("GET", path, lambda answer: self._read(answer, shape))

    def get_if_changed(
        self, path: str, shape: type[T], etag: str | None, query: Mapping[str, object]
    ) -> tuple[T | None, str | None]:
        """Return the parsed response and its ETag. The response is None if ``etag`` is current."""

        def read(response: httpx.Response) -> tuple[T | None, str | None]:
            if etag and response.status_code == httpx.codes.NOT_MODIFIED:
                return None, etag
            new = response.headers.get("ETag", "")
            # The ETag is stored and sent back, so it must fit a header and not hold the token.
            is_usable = _ETAG.fullmatch(new) and self._token.redact_message(new) == new
            return self._read(response, shape), new if is_usable else None

        headers = {"If-None-Match": etag} if etag else {}
        return self._call("GET", path, read, params=query, headers=headers)

    def _call(self, method: str, path: str, read: Callable[[Any], T], **options: Any) -> T:
        """Send a request and parse its response, retrying temporary failures with backoff."""
        backoffs = list(BACKOFF_SECONDS)
        while True:
            next(self._pace, None)
            try:
                return read(self._send(method, path, options))
            except _AttemptError as error:
                if not (error.may_retry and backoffs) or error.wait > MAX_WAIT_SECONDS:
                    message = f"{self._service.title} {error.problem}. {error.advice}"
                    raise error.raised_as(message) from None
                self._timing.sleep(max(backoffs.pop(0), error.wait))

    def _send(self, method: str, path: str, options: Mapping[str, Any]) -> httpx.Response:
        """Make one attempt within the timeout, raising _AttemptError for a network failure."""
        call = self._request(method, self._url + path, options)
        advice = f"Check that the service is up, and {self._service.settings_advice}."
        try:
            return self._runner.run(asyncio.wait_for(call, self._timing.timeout))
        except TimeoutError:
            problem = f"did not finish answering in {self._timing.timeout:g} s"
        except httpx.ConnectError:
            problem = "could not be reached"
        except httpx.HTTPError as error:  # Its text can quote what the server sent.
            problem = f"sent an incomplete or invalid response ({type(error).__name__})"
        except (httpx.InvalidURL, UnicodeError, OverflowError, ExceptionGroup):
            raise _AttemptError("has an invalid URL", advice, may_retry=False) from None
        raise _AttemptError(problem, advice)

    async def _request(self, method: str, url: str, options: Mapping[str, Any]) -> httpx.Response:
        response = await self._http.request(method, url, **options)
        for _ in range(MAX_REDIRECTS if self._service.follows_redirects else 0):
            current, redirect = response.url, response.next_request
            if not redirect or (redirect.url.scheme, redirect.url.netloc) != (
                current.scheme,
                current.netloc,
            ):
                break
            response = await self._http.send(redirect)
        return response

    def _read(self, response: httpx.Response, shape: type[T]) -> T:
        if not response.is_success:
            raise self._error_for(response)
        try:
            answer = _parse(repair_json(self._token.redact_data(response.content)))
            return msgspec.convert(answer, shape, strict=False)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            excerpt = self._token.excerpt(str(error))
            raise _AttemptError(
                f"answered {response.status_code} with an unusable body{excerpt}",
                f"Check {self._service.settings_advice}.",
            ) from None

    def _error_for(self, response: httpx.Response) -> _AttemptError:
        """Build the error for a failed response, with advice and whether to retry."""
        status, service, now = response.status_code, self._service, self._timing.now()
        wait = _rate_limit_wait(response, now)
        may_retry = status == 408 or wait is not None or response.is_server_error
        if wait is not None:
            advice = "Check what else uses up its rate limit, and pull again later."
        elif status in (401, 403):
            advice = f"Check that {service.token_variable} {service.token_advice}."
        elif may_retry:
            advice = "Check that the service is up, and pull again later."
        elif 300 <= status < 400:
            where = " to another server" if service.follows_redirects else ""
            advice = f"Redirects{where} are not followed. Check {service.settings_advice}."
        else:
            advice = f"Check {service.settings_advice}."
        excerpt = self._token.excerpt(response.content.decode(errors="replace"))
        problem = f"answered {status}{excerpt}"
        wait = wait or parse_retry_after(response.headers.get("Retry-After", ""), now)
        error = _AttemptError(problem, advice, may_retry=may_retry, wait=wait)
        error.raised_as = NotFoundAtServiceError if status == 404 else CloseoutError
        return error


def _rate_limit_wait(response: httpx.Response, now: datetime) -> float | None:
    """Return the seconds to wait after a rate limit (a 429, or GitHub's 403), or else None."""
    headers, status = response.headers, response.status_code
    if status not in (403, 429):
        return None
    if "Retry-After" in headers:
        return parse_retry_after(headers["Retry-After"], now)
    reset = headers.get("X-RateLimit-Reset", "")
    if headers.get("X-RateLimit-Remaining") == "0" and reset.isdecimal():
        return max(float(reset) - to_ms(now) / 1000, 0) + 1
    if b"secondary rate limit" in response.content:
        return 60  # GitHub's minimum wait when it sends no time.
    return 0 if status == 429 else None
