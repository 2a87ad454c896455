"""Remove forgotten people from a tracker's rows. The board's columns have the same names."""

from collections.abc import Callable

import polars as pl

from pipelines.core.forgotten import FORGOTTEN, Forgotten

USER_COLUMNS = ("assignee_id", "actor_id", "asked_by", "closed_by", "user_id", "row_id")
TEXT_COLUMNS = ("title", "name", "question", "options", "answer", "reason")


def is_forgotten_user(value: str | None, forgotten: Forgotten) -> bool:
    """An e-mail address matches in any letter case."""
    return bool(value and (forgotten.knows(value) or forgotten.knows(_lower_if_email(value))))


def _lower_if_email(value: str) -> str:
    return value.lower() if "@" in value else value


def cleaned_value(column: str, value: str, forgotten: Forgotten) -> str:
    """For a column of ``USER_COLUMNS`` or ``TEXT_COLUMNS``."""
    if column in TEXT_COLUMNS:
        return forgotten.scrubbed(value)
    return FORGOTTEN if is_forgotten_user(value, forgotten) else value


def tracker_without_people(rows: pl.DataFrame, forgotten: Forgotten) -> pl.DataFrame:
    """Every task and event still counts. A forgotten user's row loses its name and address."""
    if not forgotten.lengths or rows.is_empty():
        return rows

    def each(column: str, change: Callable[..., object]) -> pl.Series:
        changed = {value: change(value) for value in rows[column].drop_nulls().unique()}
        return pl.Series(column, [*map(changed.get, rows[column])], rows.schema[column])

    if "email" in rows.columns:
        by_id, by_email = (
            pl.Series([is_forgotten_user(value, forgotten) for value in rows[column]])
            for column in ("id", "email")
        )
        rows = rows.with_columns(
            id=pl.when(by_id).then(pl.lit(FORGOTTEN)).otherwise("id"),
            name=pl.when(by_id | by_email).then(pl.lit(FORGOTTEN)).otherwise("name"),
            email=pl.when(~(by_id | by_email)).then("email"),
        )
    for column in {*USER_COLUMNS, *TEXT_COLUMNS}.intersection(rows.columns):
        rows = rows.with_columns(each(column, lambda v, c=column: cleaned_value(c, v, forgotten)))
    if "content" in rows.columns:  # The text of a row, for the quarantine.
        is_text = rows.schema["content"] == pl.String
        rows = rows.with_columns(
            each("content", forgotten.scrubbed if is_text else forgotten.scrubbed_bytes)
        )
    return rows
