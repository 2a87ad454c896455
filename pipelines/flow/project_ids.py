"""Unify the letter case of project ids, so that `API` and `api` are one project."""

from pipelines.warehouse.connection import Connection, transaction

# Each table's column for the project. The first table that names a project gives its spelling.
_COLUMNS = {
    "raw_projects": "id",
    "raw_statuses": "project_id",
    "raw_tasks": "project_id",
    "raw_flow_events": "project_id",
    "raw_export_statuses": "project_id",
}
_MENTIONS = " union all ".join(
    f"select {column} as spelling, {place} as place, count(*) as uses from {table} group by all"
    for place, (table, column) in enumerate(_COLUMNS.items())
)
_SPELLINGS = f"""
    select distinct
        spelling,
        first(spelling) over (partition by lower(spelling) order by place, uses desc, spelling)
            as chosen
    from ({_MENTIONS})
    qualify spelling <> chosen
"""


def unify_project_ids(connection: Connection) -> None:
    """Give each project one spelling in all raw tables, so that the models can join on it."""
    with transaction(connection):
        connection.execute(f"create or replace temp table spellings as {_SPELLINGS}")
        for table, column in _COLUMNS.items():
            connection.execute(
                f"update {table} set {column} = chosen from spellings where {column} = spelling"
            )
        for table, key in (("raw_projects", "id"), ("raw_statuses", "project_id, lower(name)")):
            connection.execute(
                f"delete from {table} where line not in"
                f" (select min(line) from {table} group by {key})"
            )
        connection.execute("drop table spellings")
