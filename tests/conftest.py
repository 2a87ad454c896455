import pytest

from tests.support.folder import EXAMPLE, Folder


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path / "data")


@pytest.fixture(scope="session")
def example(tmp_path_factory):
    """The worked example, refreshed. Shared, so only read it."""
    folder = Folder(tmp_path_factory.mktemp("example"))
    folder.write("events.jsonl", (EXAMPLE / "events.jsonl").read_bytes())
    folder.refresh()
    return folder
