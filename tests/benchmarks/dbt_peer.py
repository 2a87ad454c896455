"""dbt-duckdb on the same closes: runs, reviews and eight of our aggregates, from our own SQL.

It keeps no ledger or quarantine, runs no checks, and knows only the benchmark's shape of event.
"""

import os
import shutil
import sys
from pathlib import Path
from unittest import mock

from pipelines.models.lineage import tables_in
from pipelines.models.sql_files import model_sql
from pipelines.warehouse.connection import connect
from tests.benchmarks.measure import process
from tests.benchmarks.records import AS_OF

DBT = Path(sys.prefix, "dbt", "bin", "dbt")  # In an environment of its own, for its pins' sake.
AGGREGATES = (
    *("runs_by_day", "duration_by_requester", "duration_by_surface", "duration_overall"),
    *("duration_histogram", "reviews_by_pull_request", "setup_by_day", "timing_by_workspace"),
)
_WINDOWS = f"""
    select
        format('last_{{}}_days', days) as scope,
        timestamp '{AS_OF[:10]}' - to_days(days - 1) as from_at,
        timestamp '{AS_OF[:10]}' + interval 1 day as until_at,
        'review' as agent, null::varchar as repository, null::varchar as requester,
        null::varchar as surface
    from (values (7), (30), (90)) as windows (days)
"""


class Dbt:
    def __init__(self, project):
        shutil.rmtree(project, ignore_errors=True)
        self.project = Path(shutil.copytree(Path(__file__).with_name("dbt"), project))
        (self.project / "models" / "report_scope.sql").write_text(_WINDOWS)
        for name in ("scoped_runs", "scoped_reviews", *AGGREGATES):
            folder, kind = ("aggregates", "table") if name in AGGREGATES else ("reports", "view")
            sql = model_sql(folder, name)
            header = [f"-- depends_on: {{{{ ref('{table}') }}}}" for table in tables_in(sql)]
            lines = [f"{{{{ config(materialized='{kind}') }}}}", *header, sql]
            (self.project / "models" / f"{name}.sql").write_text("\n".join(lines))

    def run(self, new_files):
        """It is told which files are new, where Closeout finds that out."""
        places = {"NEW_FILES": str(new_files), "PEER": str(self.project), "DO_NOT_TRACK": "1"}
        with mock.patch.dict(os.environ, places):
            return process(
                DBT, "run", "--project-dir", self.project, "--profiles-dir", self.project
            )

    def assert_equal_to(self, folder):
        with connect(self.project / "peer.duckdb", read_only=True) as theirs:
            for name in AGGREGATES:
                ours = [tuple(row.values()) for row in folder.rows(name)]
                assert ours, name
                assert ours == theirs.execute(f"from {name} order by all").fetchall(), name
