"""A warehouse in memory, built as `closeout inspect` builds one: quick, and without the reports."""

import os
from functools import cache

from pipelines.core.folder import DataFolder
from pipelines.core.settings import Settings
from pipelines.core.times import from_ms, parse_ms
from pipelines.operations.inspection import build_rows
from pipelines.operations.parts import reviews_part
from pipelines.producers.inputs import load_inputs
from pipelines.warehouse.connection import connect, records, table_names
from tests.support.folder import AS_OF

CLOCK = from_ms(parse_ms(AS_OF))
MODIFIED_AT = "2026-10-09T20:00:00Z"


@cache
def _part():
    return reviews_part(Settings(DataFolder.locate("nowhere")))


class Memory:
    def __init__(self, root):
        self.settings = Settings(DataFolder(root))
        self.connection = connect()

    def write(self, name, content):
        path = self.settings.folder.inbox / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        os.utime(path, (parse_ms(MODIFIED_AT) / 1000,) * 2)
        return path

    def load(self, *paths, values=None):
        return load_inputs(self.connection, self.settings, CLOCK, paths, values=values).reads

    def build(self):
        build_rows(self.connection, _part(), CLOCK)
        return self

    def broken_checks(self):
        built = (t for t in _part().built_tables if t.group not in ("reports", "aggregates"))
        checks = ((table.name, check) for table in built for check in table.checks)
        return [
            (name, c.name)
            for name, c in checks
            if c.is_blocking and not c.run(self.connection).passed
        ]

    def rows(self, query):
        return records(self.connection, f"from {query} order by all")

    def everything_stored(self):
        return repr([self.rows(table) for table in table_names(self.connection)])
