import shutil

import pytest

from pipelines.warehouse import snapshots
from pipelines.warehouse.connection import connect
from tests.resilience.inputs import NEW_EVENTS
from tests.support.folder import Folder


@pytest.fixture(autouse=True)
def _snapshots_open_as_in_production(monkeypatch):
    """These tests are about what readers see, so they reuse no database."""
    monkeypatch.setattr(snapshots, "connect", connect)


@pytest.fixture(scope="session")
def clean(example, tmp_path_factory):
    """The example and the new events, in a run where nothing went wrong. Only read it."""
    folder = Folder(tmp_path_factory.mktemp("clean"))
    shutil.copytree(example.inbox, folder.inbox, dirs_exist_ok=True)
    folder.write("new.jsonl", NEW_EVENTS)
    folder.refresh()
    assert folder.report()["usage"]["runs"] == example.report()["usage"]["runs"] + len(NEW_EVENTS)
    return folder


@pytest.fixture
def pending(example_copy):
    """The example is published, and the new events wait in the inbox."""
    example_copy.write("new.jsonl", NEW_EVENTS)
    return example_copy
