"""Why an event is quarantined."""

import json

from pipelines.text import encodable

_LONGEST_VALUE = 120


class BadEventError(Exception):
    """``cause`` names the field and the fault, and so groups; ``reason`` adds the value."""

    def __init__(self, cause: str, value: object = None) -> None:
        super().__init__(cause)
        self.cause = encodable(cause)
        self.reason = self.cause if value is None else f"{self.cause}: {_shown(value)}"

    def detached(self) -> "BadEventError":
        """Fit to keep: without the stack frames, which hold on to the parsed line."""
        self.__context__ = None
        return self.with_traceback(None)


def _shown(value: object) -> str:
    text = encodable(json.dumps(value, ensure_ascii=False, default=str))
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}…"
