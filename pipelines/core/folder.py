"""Where things are in the data folder."""

import os
from dataclasses import dataclass
from pathlib import Path

from pipelines.core.errors import CloseoutError

BOARD_URL_VARIABLE = "CLOSEOUT_BOARD_URL"


class _Place:
    """An attribute of a data folder: the path of that name inside it."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, folder: "DataFolder", _owner: type) -> Path:
        return folder.root / self._name


@dataclass(frozen=True)
class DataFolder:
    root: Path

    # Input
    settings_file = _Place("closeout.toml")
    inbox = _Place("inbox")
    received = _Place("inbox/received")
    tracker = _Place("tracker")
    user_models = _Place("sql")

    # State that cannot be rebuilt
    warehouse = _Place("warehouse.duckdb")
    forgotten = _Place("forgotten.json")
    saved_unloads = _Place("unloaded.json")
    source_state = _Place("sources")
    site_state = _Place(".site.json")
    alert_store = _Place("alerts.sqlite")
    delivery_store = _Place("delivery.sqlite")
    board_store = _Place("board.sqlite")
    board_marker = _Place(".board")  # Names the kind of store, so that a lost board is an error.
    demo_marker = _Place(".synthetic-demo.json")

    # Output, caches and history
    snapshots = _Place("snapshots")
    builds = _Place(".builds")
    refresh_record = _Place(".builds/refresh.json")
    last_refresh = _Place(".last_refresh.json")
    backups = _Place("backups")
    dagster_home = _Place("dagster")

    # Locks, and notes of work in progress
    lock_file = _Place("warehouse.lock")
    last_refresh_lock = _Place(".last_refresh.lock")
    claims = _Place(".claims")
    delivery_leases = _Place(".leases")
    restore_marker = _Place(".restoring")
    forget_marker = _Place(".forgetting.json")

    @classmethod
    def locate(cls, directory: Path | str | None = None) -> "DataFolder":
        """The given folder, else ``CLOSEOUT_DIR``, else ``./data``."""
        chosen = directory or os.environ.get("CLOSEOUT_DIR") or "data"
        root = Path(os.path.expanduser(chosen)).resolve()  # noqa: PTH111 (Path's raises for ~nobody)
        if root.exists() and not root.is_dir():
            raise CloseoutError(f"The data folder {root} is a file, not a folder.")
        return cls(root)

    @property
    def has_board(self) -> bool:
        is_set = bool(os.environ.get(BOARD_URL_VARIABLE, "").strip())
        return is_set or self.board_marker.exists() or self.board_store.exists()

    @property
    def is_demo(self) -> bool:
        return self.demo_marker.exists()

    def refuse_to_overwrite(self, output: Path) -> None:
        """An export must not land on the folder's own files, nor be loaded back from the inbox."""
        target = output.resolve()
        inputs = (self.inbox, self.tracker, self.source_state)
        own = (*inputs, self.snapshots, self.builds, self.dagster_home, self.backups)
        state_files = ("warehouse.", "closeout.toml", "forgotten.json", "unloaded.json")
        is_state = target.name.startswith(state_files) or ".sqlite" in target.name
        if any(map(target.is_relative_to, own)) or (target.parent == self.root and is_state):
            raise CloseoutError(f"{output} is one of Closeout's own places. Write somewhere else.")

    def build_file(self, part: str) -> Path:
        return self.builds / f"{part}.duckdb"

    def model_snapshot(self, model: str) -> Path:
        return self.snapshots / "models" / f"{model}.duckdb"

    def snapshot(self, part: str) -> Path:
        return self.snapshots / f"{part}.duckdb"
