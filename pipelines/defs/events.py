"""What Dagster's events say about a step's outcomes, whether it ran in a job or outside."""

from typing import Any

import dagster as dg

from pipelines.defs.keys import Keys
from pipelines.engine.outcomes import Built, Checked
from pipelines.models.user_models import GROUP, lineage_of
from pipelines.warehouse.connection import Connection, identifier, scalar
from pipelines.warehouse.tables import Table

_IS_THERE = "select count(*) from information_schema.tables where table_name = ?"


def check_fields(outcome: Checked, keys: Keys) -> dict[str, Any]:
    """The arguments of an ``AssetCheckResult`` or an ``AssetCheckEvaluation``."""
    check, finding = outcome.check, outcome.finding
    metadata: dict[str, Any] = {"bad_rows": dg.MetadataValue.int(finding.bad_rows)}
    if finding.examples:
        metadata["examples"] = dg.MetadataValue.json(list(finding.examples))
    return {
        "asset_key": keys.asset(outcome.asset),
        "check_name": check.name,
        "passed": finding.passed,
        "severity": dg.AssetCheckSeverity["ERROR" if check.is_blocking else "WARN"],
        "description": check.description,
        "metadata": metadata,
    }


def built_metadata(
    built: Built, table: Table | None, connection: Connection | None, keys: Keys
) -> dict[str, Any]:
    """A table's rows and columns are read from the connection, if that has the table."""
    metadata = dict(built.metadata)
    if table is None:
        return metadata
    lineage = {} if table.group == GROUP else table.lineage()
    if connection and scalar(connection, _IS_THERE, [table.name]):
        name, described = identifier(table.name), {c.name: c.description for c in table.columns}
        stored = connection.execute(f"describe {name}").fetchall()
        metadata["dagster/row_count"] = scalar(connection, f"select count(*) from {name}")
        metadata["dagster/column_schema"] = dg.TableSchema(
            [dg.TableColumn(row[0], row[1].lower(), described.get(row[0])) for row in stored]
        )
        if table.group == GROUP:
            lineage = lineage_of(connection, table)
    if lineage:
        metadata["dagster/column_lineage"] = dg.TableColumnLineage(
            {
                column: [dg.TableColumnDep(keys.asset(t), c) for t, c in sorted(set(sources))]
                for column, sources in lineage.items()
            }
        )
    return metadata
