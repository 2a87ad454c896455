"""Calls to one service, with a deadline, bounded retries and errors of one line."""

import asyncio
import logging
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from email.utils import parsedate_to_datetime
from functools import cache, partial
from typing import Any, TypeVar

import httpx
import msgspec

from pipelines.core.errors import CloseoutError
from pipelines.core.text import printable
from pipelines.core.times import to_ms
from pipelines.core.transport import may_use_proxy, refuse_plain_http
from pipelines.ingest.json_text import mended
from pipelines.sources.bearer import Token

BACKOFF_SECONDS = (1, 4, 16)
LONGEST_WAIT_SECONDS = 330  # Cloudflare's block lasts five minutes.
LONGEST_QUOTE = 200
MOST_REDIRECTS = 3
T = TypeVar("T")
_ETAG = re.compile(r"[!-~]{1,200}")

# They log URLs and the server's headers, either of which can hold a secret.
logging.getLogger("httpx").setLevel(logging.WARNING)
logging.getLogger("httpcore").setLevel(logging.WARNING)

# With the hook, 1e999 is a bad number in one field and not a bad answer.
_parse = msgspec.json.Decoder(float_hook=float).decode
_tls_context = cache(httpx.create_ssl_context)  # Reading the certificates is slow.


@dataclass(frozen=True)
class Service:
    """How to name a service, and what to have someone check, when a call to it fails."""

    title: str
    token_variable: str
    token_advice: str
    settings_advice: str
    headers: Mapping[str, str] = field(default_factory=dict)
    verb: str = "pull"
    follows_redirects: bool = False  # Only to the same scheme, host and port.


@dataclass(frozen=True)
class Timing:
    now: Callable[[], datetime]
    sleep: Callable[[float], object]
    timeout: float


class _AttemptError(Exception):
    def __init__(self, problem: str, advice: str, *, may_pass: bool = True, wait: float = 0):
        self.problem, self.advice, self.may_pass, self.wait = problem, advice, may_pass, wait


class Client:
    def __init__(
        self, service: Service, url: str, timing: Timing, pace: Callable[[], None] = lambda: None
    ) -> None:
        self._service, self._url, self._timing, self._pace = service, url.rstrip("/"), timing, pace
        refuse_plain_http(url, f"{service.title}'s URL")
        self._token = Token(service.token_variable, service.title)
        # httpx times each read alone, so a trickle would never end. A task can be cancelled.
        self._runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        self._http = httpx.AsyncClient(
            headers={**service.headers, **self._token.header},
            verify=_tls_context(),
            timeout=None,
            follow_redirects=False,
            trust_env=may_use_proxy(url),
        )

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        with self._runner:
            self._runner.run(self._http.aclose())

    def post(self, path: str, body: str | bytes | dict[str, object], shape: type[T]) -> T:
        """Sends text as it is, bytes as JSON lines and the rest as JSON. Raises CloseoutError."""
        if isinstance(body, dict):
            kind, content = "application/json", msgspec.json.encode(body)
        elif isinstance(body, str):
            kind, content = "text/plain", body.encode()
        else:
            kind, content = "application/x-ndjson", body
        read = partial(self._read, shape=shape)
        return self._call(read, "POST", path, content=content, headers={"Content-Type": kind})

    def get(self, path: str, shape: type[T], **query: str | int) -> T:
        return self._call(partial(self._read, shape=shape), "GET", path, params=query)

    def get_if_changed(
        self, path: str, shape: type[T], etag: str | None, **query: str | int
    ) -> tuple[T | None, str | None]:
        """The answer and its ETag. The answer is None when ``etag`` is still current."""

        def read(response: httpx.Response) -> tuple[T | None, str | None]:
            if etag and response.status_code == httpx.codes.NOT_MODIFIED:
                return None, etag
            new = response.headers.get("ETag", "")
            # It is stored and sent back, so it must fit a header and must not echo the token.
            is_usable = _ETAG.fullmatch(new) and self._token.hidden_in_message(new) == new
            return self._read(response, shape), new if is_usable else None

        headers = {"If-None-Match": etag} if etag else {}
        return self._call(read, "GET", path, params=query, headers=headers)

    def _call(
        self, read: Callable[[httpx.Response], T], method: str, path: str, **options: Any
    ) -> T:
        backoffs = list(BACKOFF_SECONDS)
        while True:
            try:
                return read(self._send(method, path, options))
            except _AttemptError as failed:
                if not (failed.may_pass and backoffs) or failed.wait > LONGEST_WAIT_SECONDS:
                    message = f"{self._service.title} {failed.problem}. {failed.advice}"
                    raise CloseoutError(message) from None
                wait = max(backoffs.pop(0), failed.wait)
            self._timing.sleep(wait)

    def _send(self, method: str, path: str, options: Mapping[str, Any]) -> httpx.Response:
        self._pace()
        call = self._request(method, self._url + path, options)
        advice = f"Check that it is up, and {self._service.settings_advice}."
        try:
            return self._runner.run(asyncio.wait_for(call, self._timing.timeout))
        except TimeoutError:
            problem = f"gave no whole answer in {self._timing.timeout:g} s"
        except httpx.ConnectError:
            problem = "could not be reached"
        except httpx.HTTPError as error:  # Its text can quote what the server sent.
            problem = f"broke off its answer ({type(error).__name__})"
        except (httpx.InvalidURL, UnicodeError, OverflowError, ExceptionGroup):
            raise _AttemptError("has no usable address", advice, may_pass=False) from None
        raise _AttemptError(problem, advice)

    async def _request(self, method: str, url: str, options: Mapping[str, Any]) -> httpx.Response:
        response = await self._http.request(method, url, **options)
        for _ in range(MOST_REDIRECTS if self._service.follows_redirects else 0):
            here, moved = response.url, response.next_request
            if not moved or (moved.url.scheme, moved.url.netloc) != (here.scheme, here.netloc):
                break
            response = await self._http.send(moved)
        return response

    def _read(self, response: httpx.Response, shape: type[T]) -> T:
        if not response.is_success:
            raise self._refusal(response)
        try:
            answer = _parse(mended(self._token.hidden_in_data(response.content)))
            return msgspec.convert(answer, shape, strict=False)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise _AttemptError(
                f"answered {response.status_code} with an unusable body{self._quoted(str(error))}",
                f"Check {self._service.settings_advice}.",
            ) from None

    def _refusal(self, response: httpx.Response) -> _AttemptError:
        status, service = response.status_code, self._service
        wait = _wait_for_the_limit(response, self._timing.now())
        may_pass = status == 408 or wait is not None or response.is_server_error
        if wait is not None:
            advice = f"Check what else uses up its rate limit, and {service.verb} again later."
        elif status in (401, 403):
            advice = f"Check that {service.token_variable} {service.token_advice}."
        elif may_pass:
            advice = f"Check that it is up, and {service.verb} again later."
        elif 300 <= status < 400:
            where = " to another server" if service.follows_redirects else ""
            advice = f"Redirects{where} are not followed. Check {service.settings_advice}."
        else:
            advice = f"Check {service.settings_advice}."
        return _AttemptError(
            f"answered {status}{self._quoted(response.content.decode(errors='replace'))}",
            advice,
            may_pass=may_pass,
            wait=wait
            or _seconds_asked(response.headers.get("Retry-After", ""), self._timing.now()),
        )

    def _quoted(self, text: str) -> str:
        # Hidden before the last cut, which could leave a piece too short to recognise.
        words = self._token.hidden_in_message(text[: 100 * LONGEST_QUOTE])
        return f" ({printable(words[:LONGEST_QUOTE])})" if words else ""


def _wait_for_the_limit(response: httpx.Response, now: datetime) -> float | None:
    """None unless a rate limit was met, which GitHub can also say with a 403."""
    headers, status = response.headers, response.status_code
    if status not in (403, 429):
        return None
    if "Retry-After" in headers:
        return _seconds_asked(headers["Retry-After"], now)
    reset = headers.get("X-RateLimit-Reset", "")
    if headers.get("X-RateLimit-Remaining") == "0" and reset.isdecimal():
        return max(float(reset) - to_ms(now) / 1000, 0) + 1
    if b"secondary rate limit" in response.content:
        return 60  # The least that GitHub asks for when it names no time.
    return 0 if status == 429 else None


def _seconds_asked(retry_after: str, now: datetime) -> float:
    """The header is a number of seconds or a date. Anything else asks for nothing."""
    try:
        if retry_after.replace(".", "", 1).isdecimal():
            return float(retry_after)
        return (to_ms(parsedate_to_datetime(retry_after)) - to_ms(now)) / 1000
    except (ValueError, OverflowError):
        return 0
