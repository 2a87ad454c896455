"""dbt's way of documenting and testing a model, put into ours."""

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
    """By name, if the document is a dbt properties file, such as a `schema.yml`."""
    if not isinstance(document, dict) or not isinstance(document.get("models"), list):
        return None
    return _by_name(document["models"], "models")


def from_dbt(model: Json) -> Json:
    """Keys that only dbt has a use for, such as `config` and `meta`, are left behind."""
    columns = {
        name: {
            "type": column.get("data_type") or "unknown",
            "description": column.get("description") or "",
            "data_tests": _tests_of(column),
        }
        for name, column in _by_name(model.get("columns") or [], "columns").items()
    }
    return {
        "description": model.get("description") or "",
        "columns": columns,
        "tests": _tests_of(model),
    }


def with_tests_as_audits(table: str, entry: Any) -> Any:
    """Only a test without arguments or settings stays one. Raises ValueError."""
    if not isinstance(entry, dict) or not isinstance(entry.get("columns", {}), dict):
        return entry  # Its conversion says what is wrong.
    audits: Json = {}
    columns = {}
    for name, column in entry.get("columns", {}).items():
        if not isinstance(column, dict):
            columns[name] = column
            continue
        # Under `tests`, the words keep our meaning, by which two nulls are not unique.
        ours = [test for test in _tests_of(column, ["tests"]) if _is_plain(test)]
        audits |= _audits(table, str(name), [t for t in _tests_of(column) if t not in ours], audits)
        columns[name] = _without_tests(column) | {"tests": ours}
    audits |= _audits(table, None, _tests_of(entry), audits)
    own = entry.get("audits") or {}
    return _without_tests(entry) | {
        "columns": columns,
        "audits": audits | own if isinstance(own, dict) else own,
    }


def _by_name(items: object, what: str) -> dict[str, Json]:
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


def _is_plain(test: object) -> bool:
    is_ours = isinstance(test, dict) and isinstance(test.get("accepted_values"), list | str)
    return is_ours or test in _PLAIN_TESTS


def _audits(table: str, column: str | None, tests: list[Any], taken: Json) -> Json:
    audits: Json = {}
    for test in tests:
        kind, given = next(iter(test.items()), ("", None)) if isinstance(test, dict) else (test, {})
        if not isinstance(given := given or {}, dict):
            raise ValueError(f"the test `{kind}` takes named arguments")
        # dbt has had these at the top, and under `arguments` and `config`.
        options = {**given, **(given.get("arguments") or {}), **(given.get("config") or {})}
        kind, tested = str(kind).removeprefix("dbt_utils."), options.get("column_name", column)
        if options.get("enabled") is False:
            continue
        if unknown := sorted(options.keys() & {"error_if", "warn_if", "fail_calc"}):
            raise ValueError(
                f"`{unknown[0]}` is not supported; write the test `{kind}` as an audit"
            )
        rows = f"(from {identifier(table)} where {options.get('where') or 'true'})"
        try:
            query = _bad_rows(kind, rows, tested, options)
        except KeyError as missing:
            raise ValueError(f"the test `{kind}` needs `{missing.args[0]}`") from None
        names = _names(options.get("name") or f"{kind}_{tested or table}")
        name = next(name for name in names if name not in audits and name not in taken)
        severity = str(options.get("severity", "error")).lower()
        audits[name] = {"query": query, "severity": severity, "description": f"dbt's {kind} test."}
    return audits


def _names(wanted: str) -> Iterator[str]:
    name = re.sub(r"\W", "_", str(wanted).lower(), flags=re.ASCII)
    yield name
    yield from (f"{name}_{number}" for number in range(2, 1000))


def _bad_rows(kind: str, rows: str, column: str | None, options: Json) -> str:
    if kind == "unique_combination_of_columns":
        key = ", ".join(map(identifier, options["combination_of_columns"]))
        return f"select {key}, count(*) as copies from {rows} group by all having count(*) > 1"
    if kind not in (*_PLAIN_TESTS, "accepted_values", "relationships"):
        raise ValueError(f"the test `{kind}` is none of {_KNOWN_TESTS}; write it as an audit")
    if column is None:
        raise KeyError("column_name")
    value = identifier(column)
    if kind == "not_null":
        return f"from {rows} where {value} is null"
    present = f"select {value}, count(*) as times from {rows} where {value} is not null"
    if kind == "unique":
        return f"{present} group by all having count(*) > 1"
    if kind == "accepted_values":
        words = ", ".join(literal(str(word)) for word in options["values"])
        return f"{present} and {value} not in ({words}) group by all"
    to, field = str(options["to"]), identifier(options["field"])
    parent = compile_sql(
        f"{{{{ {to} }}}}" if "(" in to and "{" not in to else to, is_users=True
    ).sql
    # Qualified, so that a column which the parent lacks is not taken from the outer query.
    keys = f"select {parent}.{field} from {parent} where {parent}.{field} is not null"
    return f"{present} and {value} not in ({keys}) group by all"
