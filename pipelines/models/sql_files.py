"""Compile a single built-in model or macro, for code that runs the SQL itself."""

from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from pipelines.core.package import SQL_DIR
from pipelines.models.compiler import compile_sql


@cache
def built_in_text(path: Path) -> str:
    return path.read_text(encoding="utf-8")


@lru_cache(256)
def model_sql(folder: str, model: str, *, is_one_scope: bool = False, **variables: Any) -> str:
    """Return the compiled SQL of ``sql/<folder>/<model>.sql``."""
    text = built_in_text(SQL_DIR / folder / f"{model}.sql")
    return compile_sql(text, is_one_scope=is_one_scope, **variables).sql


def macro_sql(file: str, macro: str, *arguments: str) -> str:
    """Return the SQL that a macro of ``sql/macros`` expands to."""
    call = f"{{{{ {macro}({', '.join(map(repr, arguments))}) }}}}"
    return compile_sql(f'{{% from "{file}.sql" import {macro} with context %}}{call}').sql
