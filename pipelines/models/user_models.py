"""The SQL models in the data folder. Each is built, audited and published by itself.

They never touch the warehouse: they read the snapshots, so they cannot change or delay a built-in
table, and a broken one leaves its own last good version in place.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import duckdb
import msgspec
import yaml
from sqlglot.errors import SqlglotError

from pipelines.core.errors import CloseoutError
from pipelines.core.folder import DataFolder
from pipelines.models.catalog import Entry, Vocabularies, documented_table, read_entry
from pipelines.models.sql_models import column_lineage, sql_model
from pipelines.warehouse.confinement import as_subquery, confined
from pipelines.warehouse.connection import Connection, identifier, literal
from pipelines.warehouse.drafts import drafted
from pipelines.warehouse.published import open_published, user_model_files
from pipelines.warehouse.tables import Check, Finding, Lineage, Table

GROUP = "your_models"
_NAME = re.compile(r"[a-z_][a-z0-9_]*")
_MISTAKES = (OSError, ValueError, SqlglotError, yaml.YAMLError, msgspec.ValidationError)


@dataclass(frozen=True)
class UserModel:
    file: str  # Relative to the data folder.
    table: Table
    problem: str | None = None


class _AuditFailedError(Exception):
    pass


def read_user_models(
    folder: DataFolder,
    readable: Collection[str],
    taken: Collection[str],
    vocabularies: Vocabularies,
) -> list[UserModel]:
    """Never raises: a model that cannot be read carries its problem, and fails when it is built."""
    models: dict[str, UserModel] = {}
    for number, path in enumerate(user_model_files(folder), start=1):
        file, name = str(path.relative_to(folder.root)), path.stem.lower()
        if not _NAME.fullmatch(name):
            problem, name = "name it with letters, digits and _ alone", f"misnamed_model_{number}"
        elif name in taken or name in models:
            problem, name = f"the name {name} is taken", f"misnamed_model_{number}"
        else:
            models[name] = _read(path, file, vocabularies)
            continue
        models[name] = _broken(name, file, problem)
    known = {*readable, *models}
    for name, model in models.items():
        inputs = tuple(table for table in model.table.depends_on if table in known)
        models[name] = replace(model, table=replace(model.table, depends_on=inputs))
    return _without_cycles(models)


def _read(path: Path, file: str, vocabularies: Vocabularies) -> UserModel:
    name, entry = path.stem.lower(), Entry()
    for beside in (path.with_suffix(".yaml"), path.with_suffix(".yml")):
        try:
            entry = read_entry(beside) if beside.exists() else entry
        except _MISTAKES as error:
            return _broken(name, str(Path(file).with_name(beside.name)), _one_line(error))
    entry.description = entry.description or f"Your model {file}."
    try:
        table = sql_model(name, path, entry, GROUP, vocabularies, {})
    except _MISTAKES as error:
        return _broken(name, file, _one_line(error))
    if odd := [check.name for check in table.checks if not _NAME.fullmatch(check.name.lower())]:
        return _broken(name, file, f"name the audit `{odd[0]}` with letters, digits and _ alone")
    return UserModel(file, table)


def _broken(name: str, file: str, problem: str) -> UserModel:
    table = documented_table(name, Entry(f"Broken. {file}: {problem}"), GROUP, "sql")
    return UserModel(file, table, problem)


def _one_line(error: Exception) -> str:
    """Without the underlined excerpt that sqlglot and DuckDB add."""
    if isinstance(error, yaml.YAMLError):
        return " ".join(str(error).split())
    return str(error).strip().partition("\n")[0]


def _without_cycles(models: dict[str, UserModel]) -> list[UserModel]:
    while True:
        try:
            TopologicalSorter({n: m.table.depends_on for n, m in models.items()}).prepare()
        except CycleError as error:
            problem = f"it depends on itself: {' -> '.join(error.args[1])}"
            models |= {name: _broken(name, models[name].file, problem) for name in error.args[1]}
        else:
            return list(models.values())


@contextmanager
def built(
    folder: DataFolder, model: UserModel, readable: Sequence[Path] = ()
) -> Iterator[tuple[Connection, list[tuple[Check, Finding]]]]:
    """Build and audit a model, and publish it as the block ends unless a blocking check failed."""
    if model.problem or model.table.sql is None:
        raise CloseoutError(f"{model.file}: {model.problem}")
    target, name = folder.model_snapshot(model.table.name), identifier(model.table.name)
    target.parent.mkdir(parents=True, exist_ok=True)
    own_inputs = {p.stem.lower() for p in user_model_files(folder)} & {*model.table.depends_on}
    try:
        with (
            suppress(_AuditFailedError),
            drafted(target) as draft,
            open_published(folder, own_inputs) as connection,
        ):
            connection.execute(f"attach {literal(draft)} as draft")
            with confined(connection, readable):
                query = as_subquery(connection, model.table.sql)
                connection.execute(f"create table draft.{name} as from {query}")
                connection.execute(
                    f"checkpoint draft; create or replace view {name} as from draft.{name}"
                )
                results = [(check, check.run(connection)) for check in model.table.checks]
                yield connection, results
            if any(check.is_blocking and not finding.passed for check, finding in results):
                raise _AuditFailedError
    except (duckdb.Error, CloseoutError) as error:
        raise CloseoutError(f"{model.file}: {_one_line(error)}") from error


def lineage_of(connection: Connection, table: Table) -> Lineage:
    """From the inputs' real columns, as a YAML is optional. Empty where sqlglot cannot follow."""
    columns: Mapping[str, list[str]] = {
        name: [row[0] for row in connection.execute(f"describe {identifier(name)}").fetchall()]
        for name in table.depends_on
    }
    with suppress(SqlglotError):
        return column_lineage(table.sql or "", columns)
    return {}
