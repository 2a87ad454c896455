"""Send requests to GitHub as an App installation. Only a 401 or a redirect is retried here."""

import os
import re
from collections.abc import Callable
from contextlib import nullcontext, suppress
from datetime import datetime
from functools import lru_cache
from importlib.metadata import version
from typing import Any

import httpx
import jwt

from pipelines.core.errors import CloseoutError
from pipelines.core.settings import Delivery
from pipelines.core.text import encodable
from pipelines.core.times import to_ms
from pipelines.core.transport import may_use_proxy, refuse_plain_http
from pipelines.delivery.budget import Budget
from pipelines.delivery.clock import MINUTE, SECOND, Clock
from pipelines.delivery.errors import (
    DeliveryError,
    InvalidError,
    NoAccessError,
    RepositoryError,
    RetryableError,
)

KEY_VARIABLE = "CLOSEOUT_GITHUB_PRIVATE_KEY"
TIMEOUT_SECONDS = 10
LOCK_WAIT_SECONDS = 60  # How long to wait for an installation's write lock.
MAX_REDIRECTS = 3
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout)
_FITS_A_HEADER = re.compile(r"[!-~]+")
_LOOKS_LIKE_A_SECRET = re.compile(r"\S*(gh[a-z]_|eyJ)\S*")


class GitHub:
    def __init__(self, settings: Delivery, budget: Budget, clock: Clock, timeout: float) -> None:
        self.app_id, self._budget, self._clock = settings.app_id, budget, clock
        self._tokens: dict[int, tuple[str, int]] = {}  # With expiry times. Never stored.
        self._http = httpx.Client(
            base_url=settings.api_url,
            timeout=timeout,
            trust_env=may_use_proxy(settings.api_url),
            headers={
                "Accept": "application/vnd.github+json",
                "User-Agent": f"closeout/{version('closeout')}",
                "X-GitHub-Api-Version": "2022-11-28",
            },
        )

    def close(self) -> None:
        self._http.close()

    def authenticate(self, installation: int) -> str:
        """Return the installation's token, fetching a new one if it expires within 5 minutes."""
        token, ends_at = self._tokens.get(installation, ("", 0))
        if ends_at - self._clock.real_ms() < 5 * MINUTE:
            try:
                token, _ = self._tokens[installation] = self._fetch_token(installation)
            except DeliveryError as error:
                error.stops_installation, error.may_have_landed = True, False
                raise
        return token

    def request(
        self,
        installation: int,
        method: str,
        path: str,
        *,
        lock_wait_seconds: float = LOCK_WAIT_SECONDS,
        before_sending: Callable[[], None] = lambda: None,
        **content: Any,
    ) -> httpx.Response:
        """Send a request within the rate limits. Returns a success, or raises DeliveryError."""
        is_write, has_new_token, redirects = method != "GET", False, 0
        while True:
            token = self.authenticate(installation)
            lock = self._budget.write_lock(installation, lock_wait_seconds)
            with lock if is_write else nullcontext():
                before_sending()
                response = self._send(installation, method, path, token, **content)
                self._budget.record_quota(installation, response)
                is_limited = self._budget.pause_if_rate_limited(installation, response)
            if response.status_code == 401:
                self._tokens.pop(installation, None)
            if response.status_code == 401 and not has_new_token:
                has_new_token = True
            elif (new_url := self._redirect_url(response)) and redirects < MAX_REDIRECTS:
                path, redirects = new_url, redirects + 1
            elif not response.is_success:
                raise _error_of(
                    response, _describe_response(response, token), is_limited=is_limited
                )
            else:
                if is_write:
                    self._budget.reset_backoff(installation)
                return response

    def _redirect_url(self, response: httpx.Response) -> str | None:
        """Return a redirect's URL, unless it would send the token to another host."""
        target, api = response.next_request and response.next_request.url, self._http.base_url
        is_ours = target and (target.scheme, target.netloc) == (api.scheme, api.netloc)
        return str(target) if is_ours else None

    def _send(
        self, installation: int, method: str, path: str, bearer: str, **content: Any
    ) -> httpx.Response:
        # Checked before each request, since another process may have hit the limit meanwhile.
        if self._budget.wait_ms(installation):
            raise RetryableError("GitHub asked to wait", stops_installation=True)
        try:
            refuse_plain_http(str(self._http.base_url), "[delivery] api_url")
            headers = {"Authorization": f"Bearer {bearer}"}
            return self._http.request(method, path, headers=headers, **content)
        except CloseoutError as error:
            raise DeliveryError(str(error), stops_installation=True) from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise RetryableError(
                f"GitHub did not answer ({type(error).__name__})",
                may_have_landed=not isinstance(error, _NEVER_SENT),
            ) from None

    def _fetch_token(self, installation: int) -> tuple[str, int]:
        path, app_jwt = f"/app/installations/{installation}/access_tokens", self._sign_jwt()
        response = self._send(installation, "POST", path, app_jwt)
        if not response.is_success:
            is_limited = self._budget.pause_if_rate_limited(installation, response)
            kind = RetryableError if is_limited or response.is_server_error else DeliveryError
            raise kind(f"no token: {_describe_response(response, app_jwt)}")
        with suppress(ValueError, KeyError, TypeError):
            body = response.json()
            if _FITS_A_HEADER.fullmatch(body["token"]):
                return body["token"], to_ms(datetime.fromisoformat(body["expires_at"]))
        raise DeliveryError("no token: GitHub's answer was not one")

    def _sign_jwt(self) -> str:
        # An environment file often holds the key on one line, with \n spelled out.
        key = os.environ.get(KEY_VARIABLE, "").replace("\\n", "\n").strip()
        if not key:
            raise DeliveryError(f"no credentials: set {KEY_VARIABLE}")
        now = self._clock.real_ms() // SECOND
        claims = {"iss": str(self.app_id), "iat": now - 60, "exp": now + 480}
        try:
            return jwt.encode(claims, _parse_private_key(key), "RS256")
        except (jwt.PyJWTError, ValueError, TypeError, AttributeError):
            problem = f"no credentials: {KEY_VARIABLE} is not an RSA private key in PEM"
            raise DeliveryError(problem) from None


@lru_cache(maxsize=1)
def _parse_private_key(pem: str) -> Any:
    """Parse the private key. Cached, because parsing takes far longer than signing."""
    return jwt.get_algorithm_by_name("RS256").prepare_key(pem)


def _error_of(response: httpx.Response, problem: str, *, is_limited: bool) -> DeliveryError:
    if is_limited:
        return RetryableError(problem, stops_installation=True)
    if response.is_server_error:
        return RetryableError(problem, may_have_landed=True)
    if response.status_code == 401:
        return DeliveryError(problem, stops_installation=True)
    return {404: NoAccessError, 422: InvalidError}.get(response.status_code, RepositoryError)(
        problem
    )


def _describe_response(response: httpx.Response, secret: str) -> str:
    """Return the status and GitHub's message, hiding anything that looks like a secret."""
    try:
        message = str(response.json()["message"])
    except (ValueError, KeyError, TypeError):
        return f"GitHub answered {response.status_code}"
    message = _LOOKS_LIKE_A_SECRET.sub("[hidden]", message.replace(secret, "[hidden]"))
    return f"GitHub answered {response.status_code}: {encodable(message)[:200]}"
