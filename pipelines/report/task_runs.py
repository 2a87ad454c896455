"""The runs that name a task or have its key in their branch, and what they cost."""

from contextlib import suppress

from pipelines.core.errors import CloseoutError
from pipelines.core.folder import DataFolder
from pipelines.core.json import Json
from pipelines.models.sql_files import macro_sql
from pipelines.report.placing import task_condition, task_parameter
from pipelines.warehouse.connection import records
from pipelines.warehouse.formats import as_json
from pipelines.warehouse.snapshots import open_snapshot

RUNS_LISTED = 100
_TASK_RUNS = f"from runs where {task_condition('$task')}"
_TOTAL = f"""
    select
        coalesce(sum(weight), 0) as runs,
        {macro_sql("usage", "weighted_dollars")} as dollars,
        count(*) filter ({macro_sql("usage", "priced")} <> 'whole') as not_wholly_priced
    {_TASK_RUNS}
"""
_LATEST = f"""
    select run_id, agent, outcome, finished_at, wall_ms, cost_usd as dollars {_TASK_RUNS}
    order by finished_at desc, run_id limit {RUNS_LISTED}
"""


def runs_of_task(folder: DataFolder, key: str | None, task_id: str) -> Json:
    """Return the count, cost and latest runs of a task. Before the first refresh there are none."""
    names = {"task": task_parameter([key or task_id, task_id], folder)}
    with suppress(CloseoutError), open_snapshot(folder) as snapshot:
        (total,) = records(snapshot, _TOTAL, names)
        latest = [as_json(run, *run) for run in records(snapshot, _LATEST, names)]
        return as_json(total, *total) | {"latest": latest}
    return {"runs": 0, "dollars": None, "notWhollyPriced": 0, "latest": []}
