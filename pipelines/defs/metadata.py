"""What the Dagster UI shows of a table."""

from collections.abc import Sequence
from typing import Any

import dagster as dg

from pipelines.defs.keys import Keys
from pipelines.warehouse.connection import Connection, identifier, scalar
from pipelines.warehouse.tables import Table


def asset_spec(
    table: Table, keys: Keys, after: Sequence[dg.AssetKey] = (), **options: Any
) -> dg.AssetSpec:
    description = table.description
    if table.sql:
        description += f"\n\n```sql\n{table.sql.strip()}\n```"
    columns = [dg.TableColumn(c.name, c.type, c.description) for c in table.columns]
    metadata: dict[str, Any] = {
        "dagster/table_name": table.name,
        "dagster/column_schema": dg.TableSchema(columns),
    }
    if table.grain:
        metadata["grain"] = ", ".join(table.grain)
    return dg.AssetSpec(
        keys.table(table.name),
        deps=[*map(keys.table, table.depends_on), *after],
        description=description,
        group_name=table.group,
        kinds=set(table.kinds),
        metadata=metadata,
        **options,
    )


def materialisation(
    connection: Connection, table: Table, keys: Keys, **extra: Any
) -> dg.MaterializeResult[None]:
    name = identifier(table.name)
    described = {column.name: column.description for column in table.columns}
    stored = connection.execute(f"describe {name}").fetchall()
    metadata = {
        "dagster/row_count": scalar(connection, f"select count(*) from {name}"),
        "dagster/column_schema": dg.TableSchema(
            [dg.TableColumn(row[0], row[1].lower(), described.get(row[0])) for row in stored]
        ),
        **extra,
    }
    if lineage := table.lineage():
        metadata["dagster/column_lineage"] = dg.TableColumnLineage(
            {
                column: [dg.TableColumnDep(keys.table(t), c) for t, c in sorted(set(sources))]
                for column, sources in lineage.items()
            }
        )
    return dg.MaterializeResult(asset_key=keys.table(table.name), metadata=metadata)
