"""The board: a live task store where agents claim tasks and people answer their questions."""
