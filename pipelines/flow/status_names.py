"""Read what statuses mean outside a refresh, with the `status_meanings` model that it uses."""

import json
from collections.abc import Iterable
from functools import lru_cache

from pipelines.core.json import Json
from pipelines.models.sql_files import model_sql
from pipelines.warehouse.connection import connect, records

_MEANINGS = """
    with
        raw_statuses as (
            select '' as project_id, *, line as sort_order from (select unnest(
                from_json($statuses, '[{{"name": "varchar", "category": "varchar",
                    "is_completed": "boolean", "is_approval_ready": "boolean", "line": "int"}}]'),
                recursive := true
            ))
        ),
        raw_export_statuses as (from raw_statuses limit 0),
        raw_tasks as (select '' as project_id, null::varchar as status),
        raw_flow_events as (select project_id, status from_status, status to_status from raw_tasks)
    select
        name, meanings.category, is_done, meanings.is_approval_ready, is_known, true as is_declared
    from ({model}) as meanings
    inner join raw_statuses on status_key = lower(name)
    order by line
"""


def status_meanings(workflow: Iterable[Json]) -> list[Json]:
    """Return the meaning of each status of one project, given as a row of `raw_statuses`."""
    rows = [status | {"line": line} for line, status in enumerate(workflow)]
    return list(map(dict, _run_model(json.dumps(rows))))


@lru_cache(64)
def _run_model(statuses: str) -> list[Json]:
    query = _MEANINGS.format(model=model_sql("flow", "status_meanings"))
    with connect() as database:
        return records(database, query, {"statuses": statuses})
