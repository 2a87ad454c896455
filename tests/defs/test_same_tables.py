"""The command and Dagster's job run the same steps, so they publish the same tables."""

import shutil

from pipelines.definitions import build_definitions
from pipelines.warehouse.connection import records
from pipelines.warehouse.published import open_published
from tests.support.cases import CASES, files_of
from tests.support.command import closeout
from tests.support.folder import AS_OF, EXAMPLE, Folder

TASKS = b"id,key,project_id,status,created_at,title\n1,API-1,api,To do,2026-10-01,Trim the logs\n"


def published(folder):
    with open_published(folder.settings.folder) as tables:
        names = {name for (name,) in tables.execute("show tables").fetchall()} - {"snapshot_info"}
        # A file's signature holds the time at which it was copied.
        columns = "columns(lambda name: name <> 'signature')"
        return {
            name: records(tables, f"select {columns} from {name} order by all") for name in names
        }


def test_the_command_and_the_job_give_the_same_tables(folder, tmp_path):
    for name, content in files_of(*(c for cases in CASES.values() for c in cases.values())).items():
        folder.write(name, content)
    folder.write("events.jsonl", (EXAMPLE / "events.jsonl").read_bytes())
    folder.write("../tracker/tasks.csv", TASKS)
    folder.write("../sql/mine.sql", b"select agent, count(*) as runs from runs group by agent")
    other = Folder(shutil.copytree(folder.root, tmp_path / "other"))

    assert closeout("refresh", "--dir", folder.root, "--as-of", AS_OF).code == 0
    job = build_definitions(other.settings).resolve_job_def("refresh")
    assert job.execute_in_process({"resources": {"clock": {"config": {"as_of": AS_OF}}}}).success

    by_command = published(folder)
    assert by_command["mine"]
    assert by_command["tasks"]
    assert published(other) == by_command
    assert closeout("status", "--dir", other.root, "--json").out.count('"succeeded"') == 1
    assert (
        "Starting"
        not in closeout("refresh", "--dir", other.root, "--as-of", AS_OF, "--verbose").err
    )
