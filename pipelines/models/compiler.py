"""A model's text to a query: ``ref()``, bound parameters and the macros of ``sql/macros``.

It needs no SQL parser, so the commands that only read can use it too.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

from jinja2 import FileSystemLoader, StrictUndefined, TemplateError
from jinja2.sandbox import SandboxedEnvironment

from pipelines.core.package import SQL_DIR

# Plain SQL can hold braces, as in a nested struct or a JSON text, and must be left as it is.
_IS_TEMPLATE = re.compile(r"\{\{-?\s*\w+\(|\{%-?\s*(set|for|if|macro|from|import|call)\s|\{#\s")
_NAME = re.compile(r"[a-z_][a-z0-9_]*")


@dataclass(frozen=True)
class Query:
    sql: str
    parameters: frozenset[str] = frozenset()

    def bind(self, values: Mapping[str, object]) -> dict[str, object]:
        """Only those that it has: DuckDB refuses any more."""
        if missing := sorted(self.parameters - values.keys()):
            raise ValueError(f"param('{missing[0]}') is no parameter of this model")
        return {name: values[name] for name in self.parameters}


@cache
def compile_sql(text: str, *, is_one_scope: bool = False, is_run_to_build: str = "true") -> Query:
    """Raises ValueError.

    With ``is_one_scope``, a report's range and filters are parameters. ``is_run_to_build`` is the
    condition on ``run_id`` by which an incremental model can leave unchanged runs out early.
    """
    if not _IS_TEMPLATE.search(text):
        return Query(text)
    parameters: set[str] = set()

    def param(name: str) -> str:
        parameters.add(_checked(name))
        return f"${name}"

    names = {
        "ref": _checked,
        "source": lambda _source, table: _checked(table),
        "config": _config,
        "is_incremental": lambda: False,
        "param": param,
        "is_one_scope": is_one_scope,
        "is_run_to_build": is_run_to_build,
    }
    try:
        sql = _environment().from_string(text).render(names)
    except (TemplateError, TypeError) as error:
        raise ValueError(f"its template is wrong: {error}") from error
    return Query(sql, frozenset(parameters))


def _config(**_: object) -> str:
    """dbt's settings for a model. Here each is built whole, as a table."""
    return ""


def _checked(name: str) -> str:
    if not _NAME.fullmatch(name := str(name).lower()):
        raise ValueError(f"{name!r} is no name of a table or a parameter")
    return name


@cache
def _environment() -> SandboxedEnvironment:
    return SandboxedEnvironment(
        loader=FileSystemLoader(SQL_DIR / "macros"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
