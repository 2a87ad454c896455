"""Data folders as sites of one embedded ClickHouse."""

from contextlib import closing
from pathlib import Path

import chdb
import pytest

from pipelines.report.build import read_report
from pipelines.report.scope import Selection
from pipelines.sites.client import open_clickhouse
from pipelines.sites.reading import open_sites
from pipelines.sites.sending import send
from tests.support.folder import AS_OF

ONLY_OF_SITES = ("sites", "sharedRuns")


def join(folder, where, site=None, more=""):
    """``where`` is the embedded engine's folder, or a URL."""
    url = f"chdb://{where}" if isinstance(where, Path) else where
    folder.configure(
        f'{more}\n[clickhouse]\nurl = "{url}"\n' + (f'site = "{site}"' if site else "")
    )
    return folder


def kept_running(engine):
    """Or each request starts the engine again. A process can run one at a time."""
    return closing(chdb.connect(str(engine)))


def refresh_and_send(folder, as_of=AS_OF, now=None):
    folder.refresh(as_of)
    sent = send(folder.settings, now)
    assert not sent.disagreements, sent.disagreements
    return sent


def report_of_sites(folder, **selection):
    return read_report(folder.settings, Selection(**selection), "clickhouse")


def stored(folder, query):
    """Reads the tables as they are, whatever the pointers say."""
    with open_clickhouse(folder.settings) as client:
        return client.query(query).result_rows


def assert_same(theirs, local, path="report"):
    """Exactly, but for fractions, which agree to a millionth."""
    if isinstance(local, dict):
        assert theirs.keys() - ONLY_OF_SITES == local.keys(), path
        for key, value in local.items():
            assert_same(theirs[key], value, f"{path}.{key}")
    elif isinstance(local, list):
        assert len(theirs) == len(local), path
        for place, value in enumerate(local):
            assert_same(theirs[place], value, f"{path}[{place}]")
    elif isinstance(local, float):
        assert theirs == pytest.approx(local, abs=1e-6, rel=0), path
    else:
        assert (theirs, type(theirs)) == (local, type(local)), path


def live_runs(folder):
    """What a reader sees: each run's site, id and cost."""
    with open_sites(folder.settings) as sites:
        rows = sites.execute("select site, run_id, cost_usd from runs").fetchall()
    return sorted((site, run_id.removeprefix("custom:"), cost) for site, run_id, cost in rows)
