"""What the Dagster UI shows of an asset."""

from typing import Any

import dagster as dg

from pipelines.defs.keys import Keys
from pipelines.engine.outcomes import Built
from pipelines.engine.steps import Asset
from pipelines.models.user_models import GROUP, lineage_of
from pipelines.warehouse.connection import Connection, identifier, scalar
from pipelines.warehouse.tables import Table

_IS_THERE = "select count(*) from information_schema.tables where table_name = ?"


def asset_spec(asset: Asset, keys: Keys, **options: Any) -> dg.AssetSpec:
    description, metadata = asset.description, dict[str, Any]()
    if table := asset.table:
        if table.sql:
            description += f"\n\n```sql\n{table.sql.strip()}\n```"
        columns = [dg.TableColumn(c.name, c.type, c.description) for c in table.columns]
        metadata["dagster/table_name"] = table.name
        metadata["dagster/column_schema"] = dg.TableSchema(columns)
        if table.grain:
            metadata["grain"] = ", ".join(table.grain)
    return dg.AssetSpec(
        keys.asset(asset.name),
        deps=map(keys.asset, asset.depends_on),
        description=description,
        group_name=asset.group,
        kinds=set(asset.kinds),
        metadata=metadata,
        **options,
    )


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
