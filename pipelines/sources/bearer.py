"""Reads a bearer token from the environment, and redacts it from a server's responses."""

import os
import re

from pipelines.core.errors import CloseoutError
from pipelines.core.text import printable

REDACTED = "[token]"
MAX_QUOTE_LENGTH = 200
# A shorter string can also occur in real data, which must not be altered.
_DISTINCTIVE_LENGTH = 8


class Token:
    def __init__(self, variable: str, service: str, saved: str = "") -> None:
        self.secret = os.environ.get(variable, "").strip() or saved
        if not self.secret:
            raise CloseoutError(f"{service} needs a token. Set {variable}.")
        if not re.fullmatch(r"[!-~]+", self.secret):
            raise CloseoutError(
                f"{service} needs a token of ASCII without spaces. Check {variable}."
            )

    def redact_data(self, body: bytes) -> bytes:
        if len(self.secret) >= _DISTINCTIVE_LENGTH:
            for spelling in (self.secret, self.secret.replace("/", r"\/")):
                body = body.replace(spelling.encode(), REDACTED.encode())
        return body

    def redact_message(self, text: str) -> str:
        """Redact each word that contains part of the token, which may be truncated or escaped."""
        size = min(len(self.secret), _DISTINCTIVE_LENGTH)
        pieces = {self.secret[n : n + size] for n in range(len(self.secret) - size + 1)}
        return " ".join(
            REDACTED if any(p in word for p in pieces) else word for word in text.split()
        )

    def excerpt(self, text: str) -> str:
        """Return a short, redacted excerpt of a server's text, in parentheses."""
        # Redact first: truncating could leave a piece of the token too short to recognise.
        redacted = self.redact_message(text[: 100 * MAX_QUOTE_LENGTH])
        return f" ({printable(redacted[:MAX_QUOTE_LENGTH])})" if redacted else ""
