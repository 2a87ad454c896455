"""Builders of tracker rows and files. Times are hours before the refresh's clock, or texts."""

import csv
import itertools
from collections import defaultdict
from datetime import datetime, timedelta

from pipelines.flow.queues import PublishedQueues
from pipelines.flow.snapshot import open_flow
from tests.support.folder import AS_OF

NOW = datetime.fromisoformat(AS_OF.removesuffix("Z"))
# Name, category, completed, approval-ready.
WORKFLOW = (
    ("To do", "todo", False, False),
    ("Doing", "in_progress", False, False),
    ("Blocked", "blocked", False, False),
    ("Review", "in_progress", False, True),
    ("Sign-off", "in_progress", False, True),
    ("Done", "done", True, False),
    ("Archived", "done", True, False),
    ("Cancelled", "cancelled", False, False),
)


def ago(hours):
    return hours if isinstance(hours, str) else f"{(NOW - timedelta(hours=hours)).isoformat()}Z"


class Tracker:
    """Its ``tables`` map a table's name to a list of rows."""

    def __init__(self):
        self.tables = defaultdict(list)

    def add(self, table, **row):
        self.tables[table].append(row)

    def project(self, project, workflow=WORKFLOW):
        self.add("projects", id=project)
        for order, (name, category, is_completed, is_approval_ready) in enumerate(workflow):
            self.add(
                "statuses",
                project_id=project,
                name=name,
                category=category,
                sort_order=order,
                is_completed=is_completed,
                is_approval_ready=is_approval_ready,
            )

    def agent(self, name):
        self.add("users", id=name, email=f"agent+{name}@constellation.local")

    def task(self, project, task, status="To do", created=100, **more):
        self.add(
            "tasks", id=task, project_id=project, status=status, created_at=ago(created), **more
        )

    def event(self, project, task, kind, at, **more):
        row = {"id": f"e{len(self.tables['flow_events']):06}", "task_id": task, **more}
        self.add("flow_events", project_id=project, type=kind, occurred_at=ago(at), **row)

    def moves(self, project, task, statuses, times, **more):
        for (source, target), at in zip(itertools.pairwise(statuses), times, strict=True):
            self.event(
                project, task, "STATUS_TRANSITION", at, from_status=source, to_status=target, **more
            )

    def blocks(self, blocker, task):
        self.add("links", from_task_id=blocker, to_task_id=task, type="BLOCKS")

    def decision(self, decision, task, asked, state="open", **more):
        self.add("decisions", id=decision, task_id=task, state=state, asked_at=ago(asked), **more)

    def write(self, folder):
        directory = folder.root / "tracker"
        directory.mkdir(exist_ok=True)
        for table, rows in self.tables.items():
            if rows:
                write_csv(directory / f"{table}.csv", rows)

    def refreshed(self, folder):
        self.write(folder)
        folder.refresh_flow()
        return folder


def write_csv(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list({column: None for row in rows for column in row}))
        writer.writeheader()
        writer.writerows(rows)


def read_tables(directory):
    """A directory of CSV files as tables. An empty cell is left out of its row."""
    tables = defaultdict(list)
    for path in sorted(directory.glob("*.csv")):
        with path.open(encoding="utf-8", newline="") as file:
            tables[path.stem] = [{k: v for k, v in r.items() if v} for r in csv.DictReader(file)]
    return tables


def read_queue(folder, queue, project=None):
    """A published queue's rows, even if the folder has a board."""
    with open_flow(folder) as snapshot:
        return PublishedQueues(snapshot, folder).page(queue, project)["items"]


def read_summary(folder):
    with open_flow(folder) as snapshot:
        return PublishedQueues(snapshot, folder).summary()
