"""Running a job in this process, in the data folder's own Dagster history."""

import sqlite3
from typing import Any
from uuid import uuid4

import dagster as dg

from pipelines.core.folder import DataFolder
from pipelines.defs.home import open_instance, prepare_home, with_history
from pipelines.defs.run_result import RunResult, history_error, result_of
from pipelines.warehouse.claims import claimed

__all__ = ["launch", "open_instance", "prepare_home"]


def launch(
    job: dg.JobDefinition, folder: DataFolder, config: dict[str, Any], *, verbose: bool = False
) -> RunResult:
    logging = {"console": {"config": {"log_level": "DEBUG" if verbose else "CRITICAL"}}}

    def execute(instance: dg.DagsterInstance) -> RunResult:
        with claimed(folder, run_id := str(uuid4())):
            run = job.execute_in_process(
                {**config, "loggers": logging},
                instance=instance,
                raise_on_error=False,
                run_id=run_id,
            )
        if not run.success and (damage := history_error(instance, run_id)):
            raise sqlite3.DatabaseError(damage)
        result = result_of(instance, run_id)
        if not run.success and not result.failures:
            result.failures.append("The run failed; run it again with --verbose to see why.")
        return result

    result, warning = with_history(folder, execute)
    result.warnings.extend(filter(None, [warning]))
    return result
