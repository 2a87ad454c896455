"""The single rule that removes forgotten people from a row, whether stored or arriving.

The rule is idempotent, so a copy of an event is still recognised as a duplicate.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl

from pipelines.core.json import Json
from pipelines.core.run_values import FIELDS, MAX_LABEL_LENGTH
from pipelines.core.text import normalise_id
from pipelines.forgetting.people import FORGOTTEN, Forgotten, forgotten_channel
from pipelines.warehouse.tables import PersonalColumns, Table

# For retention, the first of these that an event has is its time. A span has `end_ns` instead.
TIMES = (
    "finished_at",
    "seen_at",
    "started_at",
    "file_modified_at",
    "updated_at",
    "given_at",
    "called_at",
)
_MAX_BRANCH_LENGTH = 300  # A received fact with a longer one could not be read again.
_NEVER_A_PERSON = frozenset(FIELDS) - {"requester"}


def replacements(  # noqa: C901 - One case for each kind of column.
    row: Json, columns: PersonalColumns, forgotten: Forgotten, *, is_expired: bool = False
) -> Json:
    """Return the new value of each field that names a forgotten person.

    A row that ``is_expired`` is older than retention allows, and loses any person that it names.
    """
    values = [(name, holds, row[name]) for name, holds in columns.items() if row.get(name)]
    person = next((_as_id(value) for _, holds, value in values if holds == "person"), None)
    is_user = any(forgotten.is_user(v) for _, holds, v in values if holds in ("user", "email"))
    changed = {}
    for name, holds, value in values:
        new: Any = value
        match holds:
            case "person" if _as_id(value) and (is_expired or forgotten.includes(_as_id(value))):
                new = FORGOTTEN
            case "channel" if _is_forgotten(
                _as_id(value), person if is_expired else None, forgotten
            ):
                new = forgotten_channel(_as_id(value))
            case "labels":
                new = _clean_labels(value, person, forgotten, is_expired)
            case "branch":
                new = forgotten.scrub_branch(value, person if is_expired else None)
                new = new[:_MAX_BRANCH_LENGTH]
            case "user" if forgotten.is_user(value):
                new = FORGOTTEN
            case "email" if is_user:
                new = None
            case "user_name" if is_user:
                new = FORGOTTEN
            case "text" | "user_name":
                new = forgotten.scrub(value)
        if new != value:
            changed[name] = new
    return changed


def without_people(rows: pl.DataFrame, table: Table, forgotten: Forgotten) -> pl.DataFrame:
    """Erase people from a table's rows, which may lack columns. Equal rows are cleaned once."""
    columns = {name: holds for name, holds in table.personal_columns.items() if name in rows}
    if not (forgotten and columns):
        return rows
    rows = rows.with_row_index().with_columns(is_expired=_is_expired(rows, forgotten))
    rows = rows.with_columns(group=pl.col("index").first().over(*columns, "is_expired"))
    is_first = pl.col("group") == pl.col("index")
    distinct = rows.filter(is_first, pl.col("is_expired") | bool(forgotten.lengths))
    schema = distinct.select("group", *columns).schema
    changed = [
        row | new
        for row in distinct.select(*schema, "is_expired").iter_rows(named=True)
        if (new := replacements(row, columns, forgotten, is_expired=row["is_expired"]))
    ]
    if changed:
        rows = rows.update(pl.DataFrame(changed, schema), on="group", include_nulls=True)
    return rows.drop("index", "group", "is_expired")


def values_without_people(
    values: Mapping[str, str], forgotten: Forgotten, *, is_expired: bool = False
) -> dict[str, str]:
    """Erase people from the values that `--set` supplied for a file."""
    return dict(_clean_pairs(values.items(), None, forgotten, is_expired))


def _clean_labels(
    labels: list[Any], person: str | None, forgotten: Forgotten, is_expired: bool
) -> Any:
    """Erase people from labels: structs in a table, or [name, value] lists in a received line."""
    if isinstance(labels[0], list):
        return _clean_pairs(labels, person, forgotten, is_expired)
    pairs = _clean_pairs((label.values() for label in labels), person, forgotten, is_expired)
    return [{"name": name, "value": value} for name, value in pairs]


def _clean_pairs(
    labels: Iterable[Iterable[str]], person: str | None, forgotten: Forgotten, is_expired: bool
) -> list[Any]:
    pairs = [list(label) for label in labels]
    # A span states its requester among its labels.
    requester = next((value for name, value in pairs if name == "requester"), None)
    expired = (person or requester) if is_expired else None
    for pair in pairs:
        if pair[0] not in _NEVER_A_PERSON and _is_forgotten(pair[1], expired, forgotten):
            pair[1] = FORGOTTEN
        elif pair[0] == "branch":
            pair[1] = forgotten.scrub_branch(pair[1], expired)[:MAX_LABEL_LENGTH]
    return pairs


def _is_forgotten(value: str, expired_person: str | None, forgotten: Forgotten) -> bool:
    return bool(value) and (value == expired_person or forgotten.includes(value))


def _as_id(value: object) -> str:
    """Normalise an id from a producer's raw line, where it may be a number."""
    return normalise_id(str(value)) if isinstance(value, str | int) else ""


def _is_expired(rows: pl.DataFrame, forgotten: Forgotten) -> pl.Expr:
    times = [pl.col(name).dt.epoch("ms") for name in TIMES if name in rows]
    times += [pl.col("end_ns") // 10**6] if "end_ns" in rows else []
    return (pl.coalesce(times) < forgotten.before_ms).fill_null(False) if times else pl.lit(False)
