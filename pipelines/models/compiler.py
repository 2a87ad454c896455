"""Render a model's Jinja into SQL: ``ref()``, bound parameters and the macros of ``sql/macros``.

It needs no SQL parser, so read-only commands can use it too.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jinja2 import Template

# Plain SQL can hold braces, in a nested struct, a string or a comment. Those are not Jinja.
_TEXT_OR_JINJA = re.compile(
    r"""'[^']*'|"[^"]*"|--[^\n]*|/\*.*?\*/|\$(?P<tag>\w*)\$.*?\$(?P=tag)\$"""
    r"|(?P<jinja>\{\{-?\s*[\w.]+\s*[(|}]|\{%|\{#)",
    re.DOTALL,
)
_NAME = re.compile(r"[a-z_][a-z0-9_]*")


@dataclass(frozen=True)
class Query:
    sql: str
    parameters: frozenset[str] = frozenset()
    tables: frozenset[str] = frozenset()  # The tables named with `ref()`.

    def bind(self, values: Mapping[str, object]) -> dict[str, object]:
        """Pick the values of this query's parameters. DuckDB refuses any extra value."""
        if missing := sorted(self.parameters - values.keys()):
            raise ValueError(f"param('{missing[0]}') is not a parameter of this model")
        return {name: values[name] for name in self.parameters}


@lru_cache(1024)
def compile_sql(
    text: str,
    *,
    is_one_scope: bool = False,
    is_run_to_build: str = "true",
    is_users: bool = False,
    engine: str = "duckdb",
    **variables: object,
) -> Query:
    """Render a model's text as a query. Raises ValueError for a bad template.

    With ``is_one_scope``, a report's range and filters are parameters. ``is_run_to_build`` is the
    condition on ``run_id`` by which an incremental model can leave unchanged runs out early.
    A built-in model's ``ref()`` is a bare name, for which a reader can put a CTE. A user's is not.
    Macros choose by ``engine`` where ClickHouse needs another query, not just another spelling.
    ``variables`` are the code's own choices; users' text is always a parameter.
    """
    if not any(match["jinja"] for match in _TEXT_OR_JINJA.finditer(text)):
        return Query(text)
    parameters: set[str] = set()
    tables: set[str] = set()

    def param(name: str) -> str:
        parameters.add(_validate_name(name))
        return f"${name}"

    def ref(*package_and_name: str, **_version: object) -> str:
        tables.add(name := _validate_name(package_and_name[-1]))
        return f'main."{name}"' if is_users else name

    names = {
        "ref": ref,
        "source": ref,
        "config": _config,
        "is_incremental": lambda: False,
        "param": param,
        "is_one_scope": is_one_scope,
        "engine": engine,
        "is_run_to_build": is_run_to_build,
        **variables,
    }
    try:
        sql = _load_template(text, is_users).render(names)
    except Exception as error:  # A template can compute, and so fail in any way.
        raise ValueError(f"its template is wrong: {error}") from error
    return Query(sql, frozenset(parameters), frozenset(tables))


def _config(**_: object) -> str:
    """Accept and ignore dbt's ``config()``. Such a model is always built whole, as a table."""
    return ""


def _validate_name(name: str) -> str:
    if not _NAME.fullmatch(name := str(name).lower()):
        raise ValueError(f"{name!r} is not a valid table or parameter name")
    return name


def _load_template(text: str, is_users: bool) -> "Template":
    from pipelines.models.templates import built_in_template, environment  # Jinja is slow to load.

    return environment().from_string(text) if is_users else built_in_template(text)
