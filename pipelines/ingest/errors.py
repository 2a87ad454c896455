"""The error that quarantines an event, and the limit on bad lines in a file."""

import json

from pipelines.core.text import encodable
from pipelines.ingest.prose import is_quotable

CANNOT_BE_READ = "the file cannot be read"
TOO_MANY_BAD_LINES = "nearly every line up to here was bad, so the rest of the file was not read"
MAX_BAD_LINES = 30_000
MAX_BAD_BYTES = 24 * 1024 * 1024
MAX_BAD_SHARE = 0.9


class BadEventError(Exception):
    """A bad event. ``cause`` names the field and fault, for grouping; ``reason`` adds the value."""

    def __init__(self, cause: str, value: object = None, *, detail: str | None = None) -> None:
        """``value`` is from the input, and is shown only if it is a short word, number or date.

        ``detail`` is the message of a library or of the system, which must quote no input.
        """
        super().__init__(cause)
        self.run_id: str | None = None
        self.line: int | None = None  # Where a reader of the whole file stopped.
        self.digest: str | None = None  # Identifies a CSV or Parquet row, whose text is dropped.
        self.cause = self.reason = encodable(cause)
        if detail or (value is not None and is_quotable(value)):
            shown = json.dumps(detail or value, ensure_ascii=False, default=str)
            self.reason += f": {encodable(shown)}"

    def detached(self) -> "BadEventError":
        """Return self without its traceback, which would keep the parsed line in memory."""
        self.__context__ = None
        return self.with_traceback(None)


def has_too_many_bad_lines(bad_lines: int, bad_bytes: int, lines: int) -> bool:
    """Whether to give up on a file, before its bad lines fill the memory or the disk."""
    is_over_limit = bad_lines >= MAX_BAD_LINES or bad_bytes >= MAX_BAD_BYTES
    return is_over_limit and bad_lines >= MAX_BAD_SHARE * lines
