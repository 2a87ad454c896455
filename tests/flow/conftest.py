from datetime import datetime

import pytest

from pipelines.flow import load
from pipelines.warehouse.connection import connect, records


class Tracker:
    def __init__(self, folder, connection):
        self.folder, self.connection = folder, connection
        self.path = folder.tracker
        self.path.mkdir()

    def load(self, name=None, content="", clock="2026-10-10"):
        if name:
            data = content if isinstance(content, bytes) else content.encode()
            (self.path / name).write_bytes(data)
        load.load_tracker(self.connection, self.folder, datetime.fromisoformat(clock))

    def rows(self, table, columns="* exclude (line)"):
        return records(self.connection, f"select {columns} from raw_{table} order by all")

    def values(self, table, column="id"):
        return [row[column] for row in self.rows(table, column)]

    @property
    def quarantine(self):
        return self.rows("tracker_quarantine", "file, line, row_id, reason, content, resolved_at")

    @property
    def refusals(self):
        return [refusal for refusal in self.values("tracker_files", "refusal") if refusal]


@pytest.fixture
def tracker(folder):
    with connect() as connection:
        yield Tracker(folder.settings.folder, connection)
