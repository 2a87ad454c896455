"""A data folder for tests. It calls the engine, one stage at a time."""

import json
from contextlib import contextmanager
from pathlib import Path

from pipelines.core.settings import load_settings
from pipelines.core.times import from_ms, parse_ms
from pipelines.engine.outcomes import Checked
from pipelines.engine.plan import Plan
from pipelines.engine.refreshing import run_steps
from pipelines.engine.run import Observer, Run
from pipelines.engine.stages import Request
from pipelines.operations.parts import every_part
from pipelines.report.build import read_report
from pipelines.report.scope import Selection
from pipelines.warehouse.connection import connect, records
from pipelines.warehouse.snapshots import open_snapshot

AS_OF = "2026-10-10T00:15:00Z"
EXAMPLE = Path(__file__).parents[1] / "example"


class Raising(Observer):
    def failed(self, error):
        raise error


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
        with Run(self.settings).locked(None, is_refresh=False) as run:
            yield run.building(part) if part else run.connection

    def run_stage(self, stage, as_of=AS_OF, steps=slice(None), progress=None, **request):
        """Runs even if nothing has changed. Gives the ledger rows of the files that were read."""
        settings = self.settings
        planned = Plan(settings).steps(stage)
        run = Run(settings, Raising(), Request(**request))
        run.observer.loading = progress or run.observer.loading
        with run.locked(from_ms(parse_ms(as_of)), is_refresh=False):
            run_steps(run, planned, set(), only={step.assets[0].name for step in planned[steps]})
        self.warnings |= {
            one.check.name: list(one.finding.examples)
            for outcomes in run.stages[stage].outcomes.values()
            for one in outcomes
            if isinstance(one, Checked) and not one.check.is_blocking
        }
        assert not run.result.failures
        return run.result.load.reads

    def load(self, as_of=AS_OF, **request):
        """Only the raw tables."""
        return self.run_stage("reviews", as_of, slice(1), **request)

    def refresh(self, as_of=AS_OF, **request):
        return self.run_stage("reviews", as_of, **request)

    def refresh_flow(self, as_of=AS_OF):
        self.run_stage("flow", as_of)

    def refresh_delivery(self, as_of=AS_OF):
        self.run_stage("delivery", as_of)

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
