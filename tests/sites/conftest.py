import shutil

import pytest

from pipelines.sites.tables import SITES, TABLES
from tests.support.events import DAY, T0, own_run
from tests.support.folder import Folder
from tests.support.sites import join, kept_running


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """Three months of one run each, refreshed as a site but not sent."""
    folder = join(Folder(tmp_path_factory.mktemp("site")), "http://127.0.0.1:1", "payments")
    for month, ago in (("october", 0), ("september", 30), ("august", 60)):
        fields = {"usage": [{"model": "own", "inputTokens": 10**6}], "labels": {"team": month}}
        folder.write(
            f"{month}.jsonl", [own_run(month, at=T0 - ago * DAY, requester=month, **fields)]
        )
    folder.refresh()
    return folder


@pytest.fixture(scope="module")
def running_engine(tmp_path_factory):
    """Starting the engine takes longer than a send, so a module's tests share one."""
    path = tmp_path_factory.mktemp("clickhouse")
    with kept_running(path) as connection:
        yield path, connection


@pytest.fixture
def engine(running_engine):
    """The folder of an engine without tables."""
    path, connection = running_engine
    for table in (SITES, *TABLES):
        connection.query(f"drop table if exists {table}")
    return path


@pytest.fixture
def site(built, tmp_path, engine):
    return join(Folder(shutil.copytree(built.root, tmp_path / "payments")), engine, "payments")
