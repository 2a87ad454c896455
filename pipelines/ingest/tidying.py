"""Normalise text columns for storage: trimmed, in Unicode NFC, and null when empty."""

from collections.abc import Collection

import polars as pl

# Printable ASCII without a space, and the same without a capital letter.
_TIDY = bytes(range(ord("!"), ord("~") + 1))
_TIDY_IN_LOWER_CASE = _TIDY.lower()


def tidy_text(text: pl.Expr, *, lower: bool) -> pl.Expr:
    return text.map_batches(
        lambda texts: _tidy_series(texts, lower=lower), return_dtype=pl.String, is_elementwise=True
    )


def tidy_texts(frame: pl.DataFrame, lower_cased: Collection[str]) -> pl.DataFrame:
    """Tidy every text column."""
    return frame.with_columns(
        _tidy_series(column, lower=column.name in lower_cased)
        for column in frame
        if column.dtype == pl.String
    )


def _tidy_series(texts: pl.Series, *, lower: bool) -> pl.Series:
    # Most columns are tidy already, and checking costs less than the steps below.
    joined = texts.str.join().item().encode()
    is_tidy = not joined.translate(None, _TIDY_IN_LOWER_CASE if lower else _TIDY)
    if is_tidy and not (texts == "").any():
        return texts
    texts = texts.str.strip_chars()
    # Normalising costs more than all the rest, and cannot change ASCII.
    if not joined.isascii():
        texts = texts.str.normalize("NFC")
    return (texts.str.to_lowercase() if lower else texts).replace("", None)
