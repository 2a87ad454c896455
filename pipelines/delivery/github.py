"""Single requests to GitHub as an App's installation. Only a 401 is ever sent again from here."""

import os
import re
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from importlib.metadata import version
from typing import Any

import httpx
import jwt

from pipelines.core.settings import Delivery
from pipelines.core.text import encodable
from pipelines.core.times import to_ms
from pipelines.delivery.budget import Budget
from pipelines.delivery.clock import MINUTE, SECOND, Clock
from pipelines.delivery.problems import DeliveryError, PassingError, RefusedError, RepositoryError

KEY_VARIABLE = "CLOSEOUT_GITHUB_PRIVATE_KEY"
TIMEOUT_SECONDS = 10
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout)
_FITS_A_HEADER = re.compile(r"[!-~]+")
_LOOKS_LIKE_A_SECRET = re.compile(r"\S*(gh[a-z]_|eyJ)\S*")


class GitHub:
    def __init__(self, settings: Delivery, budget: Budget, clock: Clock, timeout: float) -> None:
        self.app_id, self._budget, self._clock = settings.app_id, budget, clock
        self._tokens: dict[int, tuple[str, int]] = {}  # With their ends; only ever in memory.
        self._http = httpx.Client(
            base_url=settings.api_url,
            timeout=timeout,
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
            token, _ = self._tokens[installation] = self._mint(installation)
        return token

    def request(self, installation: int, method: str, path: str, **content: Any) -> httpx.Response:
        for _ in range(2):
            token = self.authenticate(installation)
            answer = self._send(installation, method, path, token, **content)
            self._budget.note_quota(installation, answer)
            if answer.status_code != 401:
                break
            self._tokens.pop(installation, None)
        if answer.is_success:
            return answer
        problem = _described(answer, token)
        if self._budget.note_rate_limit(installation, answer) or answer.is_server_error:
            raise PassingError(problem)
        if answer.status_code in (404, 422):
            raise RefusedError(problem)
        raise (DeliveryError if answer.status_code == 401 else RepositoryError)(problem)

    def _send(
        self, installation: int, method: str, path: str, bearer: str, **content: Any
    ) -> httpx.Response:
        # Asked before each request, since another process may have met the limit meanwhile.
        if self._budget.wait_ms(installation):
            raise PassingError("GitHub asked to wait")
        try:
            headers = {"Authorization": f"Bearer {bearer}"}
            return self._http.request(method, path, headers=headers, **content)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            # A create without an answer may still be under way, and no list would show it yet.
            is_create = method == "POST" and path.endswith("/check-runs")
            is_in_doubt = is_create and not isinstance(error, _NEVER_SENT)
            kind = DeliveryError if is_in_doubt else PassingError
            raise kind(f"GitHub did not answer ({type(error).__name__})") from None

    def _mint(self, installation: int) -> tuple[str, int]:
        signed = self._signed_jwt()
        answer = self._send(
            installation, "POST", f"/app/installations/{installation}/access_tokens", signed
        )
        if not answer.is_success:
            is_passing = (
                self._budget.note_rate_limit(installation, answer) or answer.is_server_error
            )
            problem = f"no token: {_described(answer, signed)}"
            raise (PassingError if is_passing else DeliveryError)(problem)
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
            raise DeliveryError(
                f"no credentials: {KEY_VARIABLE} is not an RSA private key in PEM"
            ) from None


@lru_cache(maxsize=1)
def _parsed(pem: str) -> Any:
    """Once for all installations: checking a key takes far longer than signing with it."""
    return jwt.get_algorithm_by_name("RS256").prepare_key(pem)


def _described(answer: httpx.Response, secret: str) -> str:
    """The status and GitHub's own message, less anything that may be an echo of a secret."""
    try:
        message = str(answer.json()["message"])
    except (ValueError, KeyError, TypeError):
        return f"GitHub answered {answer.status_code}"
    message = _LOOKS_LIKE_A_SECRET.sub("[hidden]", message.replace(secret, "[hidden]"))
    return f"GitHub answered {answer.status_code}: {encodable(message)[:200]}"
