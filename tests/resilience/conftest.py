import shutil

import pytest

from tests.resilience.inputs import NEW_EVENTS
from tests.support.folder import Folder
from tests.support.tuning import default_duckdb


@pytest.fixture(autouse=True)
def _files_open_as_in_production():
    """These tests are about files, locks and what readers see."""
    with default_duckdb():
        yield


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
