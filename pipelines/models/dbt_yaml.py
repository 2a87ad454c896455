"""Convert dbt's model properties and tests into Closeout's YAML entries and audits."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from pipelines.core.json import Json
from pipelines.models.compiler import compile_sql
from pipelines.warehouse.connection import identifier, literal

_TEST_KEYS = ("tests", "data_tests")
_PLAIN_TESTS = ("not_null", "unique")
_KNOWN_TESTS = "not_null, unique, accepted_values, relationships and unique_combination_of_columns"


def models_in(document: object) -> dict[str, Json] | None:
    """Return the models of a dbt properties file by name, or None for any other document."""
    if not isinstance(document, dict) or not isinstance(document.get("models"), list):
        return None
    return _index_by_name(document["models"], "models")


def from_dbt(model: Json) -> Json:
    """Convert a dbt model to an entry, dropping dbt-only keys such as `config` and `meta`."""
    columns = {
        name: {
            "type": column.get("data_type") or "unknown",
            "description": column.get("description") or "",
            "data_tests": _tests_of(column),
        }
        for name, column in _index_by_name(model.get("columns") or [], "columns").items()
    }
    return {
        "description": model.get("description") or "",
        "columns": columns,
        "tests": _tests_of(model),
    }


def with_tests_as_audits(table: str, entry: Any) -> Any:
    """Return the entry with every test but plain column tests as an audit. Raises ValueError."""
    if not isinstance(entry, dict) or not isinstance(entry.get("columns", {}), dict):
        return entry  # Converting it to an `Entry` reports the mistake.
    audits: Json = {}
    columns = {}
    for name, column in entry.get("columns", {}).items():
        if not isinstance(column, dict):
            columns[name] = column
            continue
        # Under `tests`, a test has Closeout's meaning: two nulls are duplicates.
        native = [test for test in _tests_of(column, ["tests"]) if _is_native_test(test)]
        audits |= _tests_to_audits(
            table, str(name), [t for t in _tests_of(column) if t not in native], audits
        )
        columns[name] = _without_tests(column) | {"tests": native}
    audits |= _tests_to_audits(table, None, _tests_of(entry), audits)
    declared = entry.get("audits") or {}
    return _without_tests(entry) | {
        "columns": columns,
        "audits": audits | declared if isinstance(declared, dict) else declared,
    }


def _index_by_name(items: object, what: str) -> dict[str, Json]:
    if not isinstance(items, list) or not all(isinstance(i, dict) and "name" in i for i in items):
        raise ValueError(f"`{what}` is not a list whose entries have a `name`")
    return {str(item["name"]).lower(): item for item in items}


def _tests_of(owner: Json, keys: Sequence[str] = _TEST_KEYS) -> list[Any]:
    lists = [owner.get(key) or [] for key in keys]
    if not all(isinstance(tests, list) for tests in lists):
        raise ValueError("`tests` or `data_tests` is not a list")
    return [test for tests in lists for test in tests]


def _without_tests(owner: Json) -> Json:
    return {key: value for key, value in owner.items() if key not in _TEST_KEYS}


def _is_native_test(test: object) -> bool:
    """Return whether a column test is in Closeout's own form, and needs no conversion."""
    is_ours = isinstance(test, dict) and isinstance(test.get("accepted_values"), list | str)
    return is_ours or test in _PLAIN_TESTS


def _tests_to_audits(table: str, column: str | None, tests: list[Any], taken: Json) -> Json:
    audits: Json = {}
    for test in tests:
        kind, spec = next(iter(test.items()), ("", None)) if isinstance(test, dict) else (test, {})
        if not isinstance(spec := spec or {}, dict):
            raise ValueError(f"the test `{kind}` takes named arguments")
        # dbt has had these at the top, and under `arguments` and `config`.
        options = {**spec, **(spec.get("arguments") or {}), **(spec.get("config") or {})}
        kind, tested = str(kind).removeprefix("dbt_utils."), options.get("column_name", column)
        if options.get("enabled") is False:
            continue
        if unknown := sorted(options.keys() & {"error_if", "warn_if", "fail_calc"}):
            raise ValueError(
                f"`{unknown[0]}` is not supported; write the test `{kind}` as an audit"
            )
        rows = f"(from {identifier(table)} where {options.get('where') or 'true'})"
        try:
            query = _bad_rows_query(kind, rows, tested, options)
        except KeyError as missing:
            raise ValueError(f"the test `{kind}` needs `{missing.args[0]}`") from None
        names = _candidate_names(options.get("name") or f"{kind}_{tested or table}")
        name = next(name for name in names if name not in audits and name not in taken)
        severity = str(options.get("severity", "error")).lower()
        audits[name] = {"query": query, "severity": severity, "description": f"dbt's {kind} test."}
    return audits


def _candidate_names(wanted: str) -> Iterator[str]:
    name = re.sub(r"\W", "_", str(wanted).lower(), flags=re.ASCII)
    yield name
    yield from (f"{name}_{number}" for number in range(2, 1000))


def _bad_rows_query(kind: str, rows: str, column: str | None, options: Json) -> str:
    if kind == "unique_combination_of_columns":
        key = ", ".join(map(identifier, options["combination_of_columns"]))
        return f"select {key}, count(*) as copies from {rows} group by all having count(*) > 1"
    if kind not in (*_PLAIN_TESTS, "accepted_values", "relationships"):
        raise ValueError(f"the test `{kind}` is not one of {_KNOWN_TESTS}; write it as an audit")
    if column is None:
        raise KeyError("column_name")
    value = identifier(column)
    if kind == "not_null":
        return f"from {rows} where {value} is null"
    present = f"select {value}, count(*) as times from {rows} where {value} is not null"
    if kind == "unique":
        return f"{present} group by all having count(*) > 1"
    if kind == "accepted_values":
        values = ", ".join(literal(str(item)) for item in options["values"])
        return f"{present} and {value} not in ({values}) group by all"
    to, field = str(options["to"]), identifier(options["field"])
    parent = compile_sql(
        f"{{{{ {to} }}}}" if "(" in to and "{" not in to else to, is_users=True
    ).sql
    # Qualified, so that a column which the parent lacks is not taken from the outer query.
    keys = f"select {parent}.{field} from {parent} where {parent}.{field} is not null"
    return f"{present} and {value} not in ({keys}) group by all"
