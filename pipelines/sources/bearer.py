"""A bearer token: read from the environment, and kept out of all that a server sends back."""

import os
import re

from pipelines.core.errors import CloseoutError

HIDDEN = "[token]"
# Anything shorter also turns up in honest data, which must not be altered.
_DISTINCTIVE_LENGTH = 8


class Token:
    def __init__(self, variable: str, service: str) -> None:
        self.secret = os.environ.get(variable, "").strip()
        if not self.secret:
            raise CloseoutError(f"{service} needs a token. Set {variable}.")
        if not re.fullmatch(r"[!-~]+", self.secret):
            raise CloseoutError(
                f"{service} needs a token of ASCII without spaces. Check {variable}."
            )

    def hidden_in_data(self, body: bytes) -> bytes:
        if len(self.secret) >= _DISTINCTIVE_LENGTH:
            for spelling in (self.secret, self.secret.replace("/", r"\/")):
                body = body.replace(spelling.encode(), HIDDEN.encode())
        return body

    def hidden_in_message(self, text: str) -> str:
        """Hides each word that holds a piece of the token, since an echo may be cut or escaped."""
        size = min(len(self.secret), _DISTINCTIVE_LENGTH)
        pieces = {self.secret[n : n + size] for n in range(len(self.secret) - size + 1)}
        return " ".join(HIDDEN if any(p in word for p in pieces) else word for word in text.split())
