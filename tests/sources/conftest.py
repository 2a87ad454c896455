import json

import pytest

from pipelines.core.times import from_ms
from pipelines.sources.client import Timing
from pipelines.sources.pull import pull
from tests.sources.services import TOKEN, AnalyticsEngine, RunStore
from tests.support.events import HOUR, T0
from tests.support.loopback import serving


class Puller:
    """Pulls on a clock that only its waits and the test move."""

    def __init__(self, folder, name):
        self.folder, self.name = folder, name
        self.now, self.waits = T0 + HOUR, []

    def __call__(self, later=0, timeout=60):
        self.now += later
        timing = Timing(lambda: from_ms(self.now), self._sleep, timeout)
        return pull(self.folder.settings, self.name, timing)

    def _sleep(self, seconds):
        self.waits.append(seconds)
        self.now += int(seconds * 1000)

    @property
    def files(self):
        return sorted(path for path in self.folder.inbox.rglob("*") if path.is_file())

    @property
    def events(self):
        return [json.loads(line) for path in self.files for line in path.read_bytes().splitlines()]

    @property
    def records(self):
        return [event["record"] for event in self.events if "record" in event]


def _serve(service, variable, folder, monkeypatch):
    monkeypatch.setenv(variable, TOKEN)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving(service) as service.url:
        file = folder.settings.folder.settings_file
        folder.configure((file.read_text() if file.exists() else "") + service.toml)
        yield service


@pytest.fixture
def store(folder, monkeypatch):
    yield from _serve(RunStore(), "CLOSEOUT_RUN_STORE_TOKEN", folder, monkeypatch)


@pytest.fixture
def engine(folder, monkeypatch):
    yield from _serve(AnalyticsEngine(), "CLOSEOUT_CLOUDFLARE_TOKEN", folder, monkeypatch)


@pytest.fixture
def short_history(monkeypatch):
    """Analytics Engine's first pull asks for each day, so a week is much quicker than 92 days."""
    monkeypatch.setattr("pipelines.sources.analytics_engine.HISTORY", 7 * 86_400)


@pytest.fixture
def pull_store(folder, store):
    return Puller(folder, "run_store")


@pytest.fixture
def pull_engine(folder, engine):
    return Puller(folder, "analytics_engine")
