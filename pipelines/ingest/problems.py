"""Why an event is quarantined."""

import json

from pipelines.core.text import encodable

CANNOT_BE_READ = "the file cannot be read"
HOPELESS = "nearly every line up to here was bad, so the rest of the file was not read"
MOST_BAD_LINES = 30_000
MOST_BAD_BYTES = 24 * 1024 * 1024
HOPELESS_SHARE = 0.9

_LONGEST_VALUE = 120


class BadEventError(Exception):
    """``cause`` names the field and the fault, and so groups; ``reason`` adds the value."""

    def __init__(self, cause: str, value: object = None, *, detail: str | None = None) -> None:
        """``value`` comes from the input. ``detail`` comes from a library or the system."""
        super().__init__(cause)
        self.run_id: str | None = None
        self.line: int | None = None  # Where a reader of the whole file stopped.
        value = detail or value
        self.cause = encodable(cause)
        self.reason = self.cause if value is None else f"{self.cause}: {_shown(value)}"

    def detached(self) -> "BadEventError":
        """Fit to keep: without the stack frames, which hold on to the parsed line."""
        self.__context__ = None
        return self.with_traceback(None)


def is_hopeless(bad_lines: int, bad_bytes: int, lines: int) -> bool:
    """Keeping every line of a file that holds no events would use up the memory or the disk."""
    is_much = bad_lines >= MOST_BAD_LINES or bad_bytes >= MOST_BAD_BYTES
    return is_much and bad_lines >= HOPELESS_SHARE * lines


def _shown(value: object) -> str:
    text = encodable(json.dumps(value, ensure_ascii=False, default=str))
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}…"
