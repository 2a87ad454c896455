"""A data folder for tests. It calls the functions that the graph's steps are a few lines around."""

import json
from contextlib import contextmanager
from pathlib import Path

from pipelines.core.settings import load_settings
from pipelines.core.times import from_ms, parse_ms
from pipelines.flow.load import load_tracker
from pipelines.operations.parts import every_part, flow_part, reviews_part
from pipelines.operations.seal import unsealed
from pipelines.producers.inputs import load_inputs
from pipelines.report.build import read_report
from pipelines.report.scope import Selection
from pipelines.warehouse.build_files import BuildFiles
from pipelines.warehouse.building import build_part
from pipelines.warehouse.connection import connect, records
from pipelines.warehouse.publish import publish
from pipelines.warehouse.snapshots import open_snapshot

AS_OF = "2026-10-10T00:15:00Z"
EXAMPLE = Path(__file__).parents[1] / "example"


class Folder:
    def __init__(self, root):
        self.root = Path(root)
        self.inbox = self.root / "inbox"
        self.inbox.mkdir(parents=True, exist_ok=True)
        self.warnings = {}

    @property
    def settings(self):
        return load_settings(self.root)

    def configure(self, toml):
        (self.root / "closeout.toml").write_text(toml, encoding="utf-8")

    def write(self, name, events):
        """Bytes are written as they are. In a list, a text is a line and the rest becomes JSON."""
        path = self.inbox / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(events, bytes):
            lines = (e if isinstance(e, str) else json.dumps(e) for e in events)
            events = "".join(f"{line}\n" for line in lines).encode()
        path.write_bytes(events)
        return path

    @contextmanager
    def opened(self, part=None):
        """The warehouse as a run holds it; with a part, the connection that builds it."""
        settings, folder = self.settings, self.settings.folder
        with unsealed(settings), connect(folder.warehouse) as warehouse:
            yield BuildFiles(warehouse, folder).connection(part) if part else warehouse

    def load(self, as_of=AS_OF, **options):
        """Only the raw tables. Gives the ledger rows of the files that were read."""
        with self.opened() as connection:
            return load_inputs(connection, self.settings, from_ms(parse_ms(as_of)), **options).reads

    def refresh(self, as_of=AS_OF, **options):
        reads = self.load(as_of, **options)
        self.rebuild(reviews_part(self.settings), as_of)
        return reads

    def refresh_flow(self, as_of=AS_OF):
        with self.opened() as connection:
            load_tracker(connection, self.settings.folder, from_ms(parse_ms(as_of)))
        self.rebuild(flow_part(self.settings), as_of)

    def rebuild(self, part, as_of=AS_OF):
        folder = self.settings.folder
        with self.opened(part.name) as connection:
            for turn in build_part(connection, part, from_ms(parse_ms(as_of))):
                self.warnings |= {
                    c.name: list(found.examples) for c, found in turn.findings if not c.is_blocking
                }
            publish(connection, part, folder.snapshot(part.name))

    def rows(self, table, part="reviews"):
        with open_snapshot(self.settings.folder, part) as snapshot:
            return records(snapshot, f"select * from {table} order by all")

    def sql(self, query):
        """Runs on the warehouse."""
        with connect(self.settings.folder.warehouse) as connection:
            return records(connection, query)

    def built_sql(self, query, part="reviews"):
        """Runs on a part's build file, as a step of the graph would."""
        with self.opened(part) as connection:
            return records(connection, query)

    def report(self, **selection):
        typed = {
            key: value if isinstance(value, tuple) else value and str(value)
            for key, value in selection.items()
        }
        return read_report(self.settings, Selection(**typed))


def assert_holds(actual, expected, path="report"):
    """Every key of ``expected`` is in ``actual`` with its value. Keys may be added."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert key in actual, f"{path}.{key} is missing"
            assert_holds(actual[key], value, f"{path}.{key}")
    elif isinstance(expected, list):
        assert len(actual) == len(expected), path
        for index, value in enumerate(expected):
            assert_holds(actual[index], value, f"{path}[{index}]")
    else:
        assert actual == expected, f"{path}: {actual!r} is not {expected!r}"


def all_tables(root):
    return {t.name: t for part in every_part(load_settings(root)) for t in part.tables}
