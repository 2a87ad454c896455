"""Turn a step's outcomes into Dagster event data, whether or not the step ran in Dagster."""

from typing import Any

import dagster as dg

from pipelines.defs.keys import Keys
from pipelines.engine.outcomes import Built, Checked
from pipelines.models.user_models import GROUP, lineage_of
from pipelines.warehouse.connection import Connection, identifier, scalar
from pipelines.warehouse.tables import Table

_TABLE_EXISTS = "select count(*) from information_schema.tables where table_name = ?"


def check_fields(outcome: Checked, keys: Keys) -> dict[str, Any]:
    """Return the arguments of an ``AssetCheckResult`` or an ``AssetCheckEvaluation``."""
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
    """Return a built asset's metadata, with its row count, schema and lineage where available."""
    metadata = dict(built.metadata)
    if table is None:
        return metadata
    lineage = {} if table.group == GROUP else table.lineage()
    if connection and scalar(connection, _TABLE_EXISTS, [table.name]):
        name, descriptions = identifier(table.name), {c.name: c.description for c in table.columns}
        stored = connection.execute(f"describe {name}").fetchall()
        metadata["dagster/row_count"] = scalar(connection, f"select count(*) from {name}")
        metadata["dagster/column_schema"] = dg.TableSchema(
            [dg.TableColumn(row[0], row[1].lower(), descriptions.get(row[0])) for row in stored]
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
