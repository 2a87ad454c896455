import sqlite3
from contextlib import closing

import pytest

from pipelines.board.store import open_store
from tests.support.folder import Folder
from tests.support.live_board import STORES, LiveBoard, on_store

PROJECTS = ("api", "web")


@pytest.fixture(params=STORES)
def store(request):
    return request.param


@pytest.fixture
def unstarted(store, folder):
    with on_store(store) as tenant:
        yield LiveBoard(folder, tenant)


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    """A started board in SQLite. Copying it is quicker than migrating a new one for each test."""
    with on_store("sqlite") as tenant:
        return LiveBoard(Folder(tmp_path_factory.mktemp("board")), tenant).started(*PROJECTS)


@pytest.fixture
def live(unstarted, store, template):
    if store == "sqlite":
        source, target = (one.folder.settings.folder.board_store for one in (template, unstarted))
        with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target)) as new:
            old.backup(new)
        open_store(unstarted.folder.settings)  # The folder notes that it has used a board.
        unstarted.tokens = dict(template.tokens)
    else:
        unstarted.started(*PROJECTS)
    with unstarted.client:  # Otherwise each request starts an event loop and threads of its own.
        yield unstarted
