"""The built-in SQL models, for a reader that runs one by itself."""

from functools import lru_cache
from typing import Any

from pipelines.core.package import SQL_DIR
from pipelines.models.compiler import compile_sql


@lru_cache(256)
def model_sql(folder: str, model: str, *, is_one_scope: bool = False, **variables: Any) -> str:
    text = (SQL_DIR / folder / f"{model}.sql").read_text(encoding="utf-8")
    return compile_sql(text, is_one_scope=is_one_scope, **variables).sql


def macro_sql(file: str, macro: str, *arguments: str) -> str:
    """What a macro of ``sql/macros`` gives, for a query that Python puts together."""
    call = f"{{{{ {macro}({', '.join(map(repr, arguments))}) }}}}"
    return compile_sql(f'{{% from "{file}.sql" import {macro} with context %}}{call}').sql
