"""Describing what a failed check found, in one line for a terminal or a message."""

from collections.abc import Mapping

from pipelines.core.text import pluralize, printable
from pipelines.warehouse.tables import Finding

ROWS_SHOWN = 3
COLUMNS_SHOWN = 8
MAX_VALUE_LENGTH = 400
# These built-in checks give sentences, as does any whose only column is `finding`.
_IN_SENTENCES = ("no_current_alerts", "messages_sent", "name_is_its_own", "pull_succeeded")


def describe_finding(check_name: str, finding: Finding) -> str:
    """Describe bad rows, as in ``2 bad rows: agent=null, ratio=1.03; agent=review, ratio=1.2``."""
    rows = finding.examples[:ROWS_SHOWN]
    more = [f"and {finding.bad_rows - len(rows):,} more"] if finding.bad_rows > len(rows) else []
    if check_name in _IN_SENTENCES or (rows and list(rows[0]) == ["finding"]):
        return "; ".join([*(" ".join(map(_value, row.values())) for row in rows), *more])
    count = pluralize(finding.bad_rows, "bad row")
    return f"{count}: {'; '.join([*map(_row, rows), *more])}" if rows else count


def _row(row: Mapping[str, object]) -> str:
    pairs = [f"{name}={_value(value)}" for name, value in row.items()]
    return ", ".join(pairs[:COLUMNS_SHOWN] + ["..."] * (len(pairs) > COLUMNS_SHOWN))


def _value(value: object) -> str:
    return "null" if value is None else printable(str(value)[:MAX_VALUE_LENGTH])
