"""The SQL models in the data folder. Each is built, audited and published by itself.

They never touch the warehouse: they read the snapshots, so they cannot change or delay a built-in
table, and a broken one leaves its own last good version in place.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import duckdb
import msgspec
import yaml
from sqlglot.errors import SqlglotError

from pipelines.core.errors import CloseoutError
from pipelines.core.folder import DataFolder
from pipelines.models.catalog import (
    Audit,
    Entry,
    Vocabularies,
    declared_checks,
    documented_table,
    read_yaml,
)
from pipelines.models.compiler import compile_sql
from pipelines.models.dbt_yaml import from_dbt, models_in, with_tests_as_audits
from pipelines.models.lineage import column_lineage, tables_in
from pipelines.models.sql_models import sql_model
from pipelines.warehouse.atomic_files import atomic_write
from pipelines.warehouse.connection import Connection, identifier, literal
from pipelines.warehouse.published import open_published, user_model_files
from pipelines.warehouse.sandbox import as_subquery, sandboxed
from pipelines.warehouse.tables import Check, Finding, Lineage, Table

GROUP = "your_models"
_NAME = re.compile(r"[a-z_][a-z0-9_]*")
_USER_ERRORS = (
    OSError,
    TypeError,
    ValueError,
    SqlglotError,
    yaml.YAMLError,
    msgspec.ValidationError,
)


@dataclass(frozen=True)
class UserModel:
    file: str  # Relative to the data folder.
    table: Table
    problem: str | None = None
    seed: Path | None = None  # The CSV file, if the table is a seed and has no query.


class _AuditFailedError(Exception):
    pass


def read_user_models(
    folder: DataFolder,
    readable: Collection[str],
    taken: Collection[str],
    vocabularies: Vocabularies,
) -> list[UserModel]:
    """Read the data folder's models. A broken model carries its problem, and fails when built."""
    models: dict[str, UserModel] = {}
    audits: dict[str, dict[str, Audit]] = {}
    for number, path in enumerate(user_model_files(folder), start=1):
        file, name = str(path.relative_to(folder.root)), path.stem.lower()
        if not _NAME.fullmatch(name):
            problem, name = "use only letters, digits and _ in its name", f"misnamed_model_{number}"
        elif name in taken or name in models:
            problem, name = f"the name {name} is taken", f"misnamed_model_{number}"
        elif path.suffix.lower() == ".csv":
            table = documented_table(name, Entry(f"Your seed {file}."), GROUP, "csv")
            models[name] = UserModel(file, table, seed=path)
            continue
        else:
            models[name], audits[name] = _read_model(folder, path, vocabularies)
            continue
        models[name] = _broken_model(name, file, problem)
    for name, model_audits in audits.items():
        for title, audit in model_audits.items():
            _add_audit(models, name, title, audit)
    known = {*readable, *models}
    for name, model in models.items():
        inputs = tuple(table for table in model.table.depends_on if table in known)
        models[name] = replace(model, table=replace(model.table, depends_on=inputs))
    return _mark_cycles_broken(models)


def _read_model(
    folder: DataFolder, path: Path, vocabularies: Vocabularies
) -> tuple[UserModel, dict[str, Audit]]:
    """Read a model, and return its audits separately: an audit may need a later model."""
    name, file, entry = path.stem.lower(), str(path.relative_to(folder.root)), Entry()
    for yaml_file in _yaml_files(folder, path):
        try:
            entry = _read_entry(yaml_file, path) or entry
        except _USER_ERRORS as error:
            return _broken_model(
                name, str(yaml_file.relative_to(folder.root)), _error_summary(error)
            ), {}
    if bad_titles := [title for title in entry.audits if not _NAME.fullmatch(title.lower())]:
        return _broken_model(
            name, file, f"use only letters, digits and _ in the audit name `{bad_titles[0]}`"
        ), {}
    entry.description = entry.description or f"Your model {file}."
    audits, entry.audits = entry.audits, {}
    try:
        for audit in audits.values():
            audit.query = compile_sql(audit.query, is_users=True).sql
        return UserModel(
            file, sql_model(name, path, entry, GROUP, vocabularies, {}, is_users=True)
        ), audits
    except _USER_ERRORS as error:
        return _broken_model(name, file, _error_summary(error)), {}


def _yaml_files(folder: DataFolder, model: Path) -> list[Path]:
    """List the YAML files that name the model, then its own. No other file can break it."""
    named = re.compile(rf"""name["']?\s*:\s*["']?{model.stem}(?!\w)""".encode(), re.IGNORECASE)
    own, others = [], []
    for path in sorted(folder.user_models.rglob("[!.]*.y*ml")):
        if path.with_suffix("") == model.with_suffix(""):
            own.append(path)
        else:
            with suppress(OSError):
                others += [path] if named.search(path.read_bytes()) else []
    return [*others, *own]


def _read_entry(yaml_file: Path, model: Path) -> Entry | None:
    name, document = model.stem.lower(), read_yaml(yaml_file) or {}
    if (dbt_models := models_in(document)) is not None:
        document = from_dbt(dbt_models[name]) if name in dbt_models else None
    elif yaml_file.with_suffix("") != model.with_suffix(""):
        document = None
    return (
        None if document is None else msgspec.convert(with_tests_as_audits(name, document), Entry)
    )


def _add_audit(models: dict[str, UserModel], name: str, title: str, audit: Audit) -> None:
    """Attach an audit to its model, or to a downstream model that it reads, so both are new."""
    read: tuple[str, ...] = ()
    with suppress(SqlglotError):  # DuckDB may still accept the query, or will report the error.
        read = tables_in(audit.query)
    owner = next((other for other in read if name in _upstream_tables(models, other)), name)
    title, table = title if owner == name else f"{name}_{title}", models[owner].table
    checks = [check for check in table.checks if check.name != title]
    checks += declared_checks(owner, Entry(audits={title: audit}), {})
    inputs = tuple(sorted({*table.depends_on, *read} - {owner}.difference(table.depends_on)))
    models[owner] = replace(
        models[owner], table=replace(table, checks=tuple(checks), depends_on=inputs)
    )


def _upstream_tables(models: dict[str, UserModel], name: str) -> set[str]:
    upstream: set[str] = set()
    waiting = [name]
    while waiting:
        if model := models.get(waiting.pop()):
            waiting += set(model.table.depends_on) - upstream
            upstream.update(model.table.depends_on)
    return upstream


def _broken_model(name: str, file: str, problem: str) -> UserModel:
    table = documented_table(name, Entry(f"Broken. {file}: {problem}"), GROUP, "sql")
    return UserModel(file, table, problem)


def _error_summary(error: Exception) -> str:
    """Return the error as one line, without the excerpt that sqlglot and DuckDB add."""
    if isinstance(error, yaml.YAMLError):
        return " ".join(str(error).split())
    return str(error).strip().partition("\n")[0]


def _mark_cycles_broken(models: dict[str, UserModel]) -> list[UserModel]:
    while True:
        try:
            TopologicalSorter({n: m.table.depends_on for n, m in models.items()}).prepare()
        except CycleError as error:
            problem = f"it depends on itself: {' -> '.join(error.args[1])}"
            models |= {
                name: _broken_model(name, models[name].file, problem) for name in error.args[1]
            }
        else:
            return list(models.values())


def build_user_model(
    folder: DataFolder, model: UserModel, readable: Sequence[Path] = ()
) -> list[tuple[Check, Finding]]:
    """Build and audit a model, and publish it unless a blocking check failed."""
    if model.problem or model.table.sql is None:
        raise CloseoutError(f"{model.file}: {model.problem}")
    target, name = folder.model_snapshot(model.table.name), identifier(model.table.name)
    target.parent.mkdir(parents=True, exist_ok=True)
    own_inputs = {p.stem.lower() for p in user_model_files(folder)} & {*model.table.depends_on}
    try:
        with (
            suppress(_AuditFailedError),
            atomic_write(target) as draft,
            open_published(folder, own_inputs) as connection,
        ):
            connection.execute(f"attach {literal(draft)} as draft")
            with sandboxed(connection, readable):
                query = as_subquery(connection, model.table.sql)
                connection.execute(f"create table draft.{name} as from {query}")
                connection.execute(
                    f"checkpoint draft; create or replace view {name} as from draft.{name}"
                )
                results = [(check, check.run(connection)) for check in model.table.checks]
            if any(check.is_blocking and not finding.passed for check, finding in results):
                raise _AuditFailedError
    except (duckdb.Error, CloseoutError) as error:
        raise CloseoutError(f"{model.file}: {_error_summary(error)}") from error
    return results


def lineage_of(connection: Connection, table: Table) -> Lineage:
    """Return a model's column lineage, or nothing where sqlglot cannot follow the query.

    It reads the inputs' real columns, because a model's YAML is optional.
    """
    columns: Mapping[str, list[str]] = {
        name: [row[0] for row in connection.execute(f"describe {identifier(name)}").fetchall()]
        for name in table.depends_on
    }
    with suppress(SqlglotError):
        return column_lineage(table.sql or "", columns)
    return {}
