"""Columns of text, as every table stores them."""

import polars as pl


def tidy_text(text: pl.Expr, *, lower: bool) -> pl.Expr:
    def tidied(texts: pl.Series) -> pl.Series:
        texts = texts.str.strip_chars()
        # Normalising costs more than all the rest, and cannot change ASCII.
        if texts.str.len_bytes().sum() != texts.str.len_chars().sum():
            texts = texts.str.normalize("NFC")
        return texts

    text = text.map_batches(tidied, return_dtype=pl.String, is_elementwise=True)
    text = text.str.to_lowercase() if lower else text
    return text.replace("", None)
