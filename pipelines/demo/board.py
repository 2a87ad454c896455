"""The demo's board, made from its tracker."""

from pipelines.board.board import Board
from pipelines.board.tokens import create_token
from pipelines.core.settings import Settings
from pipelines.operations.board_import import import_export

VISITOR = "you@demo.example"


def start_board(settings: Settings) -> str:
    """Import the demo's tracker into a board, and return a manager's sign-in token."""
    import_export(settings, settings.folder.tracker)
    with Board(settings).writing() as session:
        return create_token(session, VISITOR, "manager")
