"""Why an event is quarantined."""

import json

from pipelines.core.text import encodable
from pipelines.ingest.prose import is_quotable

CANNOT_BE_READ = "the file cannot be read"
TOO_MANY_BAD_LINES = "nearly every line up to here was bad, so the rest of the file was not read"
MAX_BAD_LINES = 30_000
MAX_BAD_BYTES = 24 * 1024 * 1024
HOPELESS_SHARE = 0.9


class BadEventError(Exception):
    """``cause`` names the field and the fault, and so groups; ``reason`` adds the value."""

    def __init__(self, cause: str, value: object = None, *, detail: str | None = None) -> None:
        """``value`` is from the input, and is shown only if it is a short word, number or date.

        ``detail`` is the message of a library or of the system, which must quote no input.
        """
        super().__init__(cause)
        self.run_id: str | None = None
        self.line: int | None = None  # Where a reader of the whole file stopped.
        self.digest: str | None = None  # Of a table's row, whose text is not handed on.
        self.cause = self.reason = encodable(cause)
        if detail or (value is not None and is_quotable(value)):
            shown = json.dumps(detail or value, ensure_ascii=False, default=str)
            self.reason += f": {encodable(shown)}"

    def detached(self) -> "BadEventError":
        """Fit to keep: without the stack frames, which hold on to the parsed line."""
        self.__context__ = None
        return self.with_traceback(None)


def has_too_many_bad_lines(bad_lines: int, bad_bytes: int, lines: int) -> bool:
    """Keeping every line of a file that holds no events would use up the memory or the disk."""
    is_much = bad_lines >= MAX_BAD_LINES or bad_bytes >= MAX_BAD_BYTES
    return is_much and bad_lines >= HOPELESS_SHARE * lines
