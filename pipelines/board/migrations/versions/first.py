"""Format 1, the oldest that can be upgraded. A new board is created directly from `schema.py`."""

revision, down_revision = "1", None
