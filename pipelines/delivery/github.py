"""Requests to GitHub as an App's installation. Only a 401 or a redirect is sent again."""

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
PATIENCE_SECONDS = 60  # For an installation's turn to write.
MOST_REDIRECTS = 3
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
        """The installation's token, minted when there is none with five minutes to live."""
        token, ends_at = self._tokens.get(installation, ("", 0))
        if ends_at - self._clock.real_ms() < 5 * MINUTE:
            try:
                token, _ = self._tokens[installation] = self._mint(installation)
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
        patience_seconds: float = PATIENCE_SECONDS,
        before_sending: Callable[[], None] = lambda: None,
        **content: Any,
    ) -> httpx.Response:
        is_write, has_new_token, redirects = method != "GET", False, 0
        while True:
            token = self.authenticate(installation)
            turn = self._budget.turn_to_write(installation, patience_seconds)
            with turn if is_write else nullcontext():
                before_sending()
                answer = self._send(installation, method, path, token, **content)
                self._budget.note_quota(installation, answer)
                is_limited = self._budget.note_rate_limit(installation, answer)
            if answer.status_code == 401:
                self._tokens.pop(installation, None)
            if answer.status_code == 401 and not has_new_token:
                has_new_token = True
            elif (moved := self._moved_to(answer)) and redirects < MOST_REDIRECTS:
                path, redirects = moved, redirects + 1
            elif not answer.is_success:
                raise _error_of(answer, _described(answer, token), is_limited=is_limited)
            else:
                if is_write:
                    self._budget.note_write_taken(installation)
                return answer

    def _moved_to(self, answer: httpx.Response) -> str | None:
        """Where a renamed repository is now. The token never goes to another host."""
        target, api = answer.next_request and answer.next_request.url, self._http.base_url
        is_ours = target and (target.scheme, target.netloc) == (api.scheme, api.netloc)
        return str(target) if is_ours else None

    def _send(
        self, installation: int, method: str, path: str, bearer: str, **content: Any
    ) -> httpx.Response:
        # Asked before each request, since another process may have met the limit meanwhile.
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

    def _mint(self, installation: int) -> tuple[str, int]:
        path, signed = f"/app/installations/{installation}/access_tokens", self._signed_jwt()
        answer = self._send(installation, "POST", path, signed)
        if not answer.is_success:
            is_limited = self._budget.note_rate_limit(installation, answer)
            kind = RetryableError if is_limited or answer.is_server_error else DeliveryError
            raise kind(f"no token: {_described(answer, signed)}")
        with suppress(ValueError, KeyError, TypeError):
            minted = answer.json()
            if _FITS_A_HEADER.fullmatch(minted["token"]):
                return minted["token"], to_ms(datetime.fromisoformat(minted["expires_at"]))
        raise DeliveryError("no token: GitHub's answer was not one")

    def _signed_jwt(self) -> str:
        # An environment file often holds the key on one line, with \n spelled out.
        key = os.environ.get(KEY_VARIABLE, "").replace("\\n", "\n").strip()
        if not key:
            raise DeliveryError(f"no credentials: set {KEY_VARIABLE}")
        now = self._clock.real_ms() // SECOND
        claims = {"iss": str(self.app_id), "iat": now - 60, "exp": now + 480}
        try:
            return jwt.encode(claims, _parsed(key), "RS256")
        except (jwt.PyJWTError, ValueError, TypeError, AttributeError):
            problem = f"no credentials: {KEY_VARIABLE} is not an RSA private key in PEM"
            raise DeliveryError(problem) from None


@lru_cache(maxsize=1)
def _parsed(pem: str) -> Any:
    """Once for all installations: checking a key takes far longer than signing with it."""
    return jwt.get_algorithm_by_name("RS256").prepare_key(pem)


def _error_of(answer: httpx.Response, problem: str, *, is_limited: bool) -> DeliveryError:
    if is_limited:
        return RetryableError(problem, stops_installation=True)
    if answer.is_server_error:
        return RetryableError(problem, may_have_landed=True)
    if answer.status_code == 401:
        return DeliveryError(problem, stops_installation=True)
    return {404: NoAccessError, 422: InvalidError}.get(answer.status_code, RepositoryError)(problem)


def _described(answer: httpx.Response, secret: str) -> str:
    """The status and GitHub's own message, less anything that may be an echo of a secret."""
    try:
        message = str(answer.json()["message"])
    except (ValueError, KeyError, TypeError):
        return f"GitHub answered {answer.status_code}"
    message = _LOOKS_LIKE_A_SECRET.sub("[hidden]", message.replace(secret, "[hidden]"))
    return f"GitHub answered {answer.status_code}: {encodable(message)[:200]}"
