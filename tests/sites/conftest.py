import shutil

import pytest

from tests.support.events import DAY, T0, own_run
from tests.support.folder import Folder
from tests.support.sites import join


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


@pytest.fixture
def engine(tmp_path):
    return tmp_path / "clickhouse"


@pytest.fixture
def site(built, tmp_path, engine):
    return join(Folder(shutil.copytree(built.root, tmp_path / "payments")), engine, "payments")
