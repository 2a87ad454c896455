"""Open the board, the tokens and the task queues, for the commands, the API and the MCP server."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING

from pipelines.board.callers import Caller
from pipelines.core.folder import DataFolder
from pipelines.core.settings import Settings, load_settings
from pipelines.core.times import utc_now
from pipelines.flow.queues import PublishedQueues, Queues
from pipelines.flow.snapshot import open_flow

if TYPE_CHECKING:
    from pipelines.board.board import Board
    from pipelines.board.token_store import TokenStore


def open_board(settings: Settings, now: Callable[[], datetime] = utc_now) -> "Board":
    # Imported here, so that a folder without a board starts without SQLAlchemy.
    from pipelines.board.board import Board
    from pipelines.notify.decisions import announce_soon

    return Board(settings, now=now, on_question=announce_soon)


def open_tokens(
    settings: Settings, now: Callable[[], datetime] = utc_now, *, may_create: bool = False
) -> "TokenStore":
    from pipelines.board.store import open_token_store
    from pipelines.board.token_store import TokenStore

    return TokenStore(settings, open_token_store(settings, may_create=may_create), now)


@contextmanager
def open_queues(
    folder: DataFolder, caller: Caller, now: Callable[[], datetime] = utc_now
) -> Iterator[Queues]:
    """Open the board's live queues or, without a board, the queues of the last refresh."""
    caller.require("reader", "read tasks")
    if folder.has_board:
        from pipelines.board.queues import LiveQueues

        with open_board(load_settings(folder.root), now).reading(caller) as session:
            yield LiveQueues(session, folder)
    else:
        with open_flow(folder) as snapshot:
            yield PublishedQueues(snapshot, folder)
