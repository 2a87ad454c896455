"""Where things are in the data folder."""

import os
from dataclasses import dataclass
from pathlib import Path

from pipelines.core.errors import CloseoutError

BOARD_URL_VARIABLE = "CLOSEOUT_BOARD_URL"


@dataclass(frozen=True)
class DataFolder:
    root: Path

    @classmethod
    def locate(cls, directory: Path | str | None = None) -> "DataFolder":
        """The given folder, else ``CLOSEOUT_DIR``, else ``./data``."""
        chosen = directory or os.environ.get("CLOSEOUT_DIR") or "data"
        root = Path(os.path.expanduser(chosen)).resolve()  # noqa: PTH111 (Path's raises for ~nobody)
        if root.exists() and not root.is_dir():
            raise CloseoutError(f"The data folder {root} is a file, not a folder.")
        return cls(root)

    @property
    def settings_file(self) -> Path:
        return self.root / "closeout.toml"

    @property
    def inbox(self) -> Path:
        return self.root / "inbox"

    @property
    def received(self) -> Path:
        return self.inbox / "received"

    @property
    def tracker(self) -> Path:
        return self.root / "tracker"

    @property
    def warehouse(self) -> Path:
        return self.root / "warehouse.duckdb"

    @property
    def builds(self) -> Path:
        return self.root / ".builds"

    @property
    def seal(self) -> Path:
        return self.builds / "seal"

    @property
    def refresh_record(self) -> Path:
        return self.builds / "refresh.json"

    @property
    def lock_file(self) -> Path:
        return self.root / "warehouse.lock"

    @property
    def last_refresh(self) -> Path:
        return self.root / ".last_refresh.json"

    @property
    def last_refresh_lock(self) -> Path:
        return self.root / ".last_refresh.lock"

    @property
    def restore_marker(self) -> Path:
        return self.root / ".restoring"

    @property
    def forgotten(self) -> Path:
        return self.root / "forgotten.json"

    @property
    def saved_unloads(self) -> Path:
        return self.root / "unloaded.json"

    @property
    def being_forgotten(self) -> Path:
        return self.root / ".forgetting.json"

    @property
    def site_state(self) -> Path:
        return self.root / ".site.json"

    @property
    def claims(self) -> Path:
        return self.root / ".claims"

    @property
    def alert_store(self) -> Path:
        return self.root / "alerts.sqlite"

    @property
    def delivery_store(self) -> Path:
        return self.root / "delivery.sqlite"

    @property
    def board_store(self) -> Path:
        return self.root / "board.sqlite"

    @property
    def board_marker(self) -> Path:
        """It names the kind of store, so that a lost board is an error and opens no door."""
        return self.root / ".board"

    @property
    def has_board(self) -> bool:
        is_set = bool(os.environ.get(BOARD_URL_VARIABLE, "").strip())
        return is_set or self.board_marker.exists() or self.board_store.exists()

    @property
    def delivery_leases(self) -> Path:
        return self.root / ".leases"

    @property
    def demo_marker(self) -> Path:
        return self.root / ".synthetic-demo.json"

    @property
    def is_demo(self) -> bool:
        return self.demo_marker.exists()

    @property
    def source_state(self) -> Path:
        return self.root / "sources"

    @property
    def user_models(self) -> Path:
        return self.root / "sql"

    @property
    def backups(self) -> Path:
        return self.root / "backups"

    @property
    def dagster_home(self) -> Path:
        return self.root / "dagster"

    @property
    def snapshots(self) -> Path:
        return self.root / "snapshots"

    def refuse_to_overwrite(self, output: Path) -> None:
        """An export must not land on the folder's own files, nor be loaded back from the inbox."""
        target = output.resolve()
        own = (
            self.inbox,
            self.tracker,
            self.snapshots,
            self.builds,
            self.dagster_home,
            self.source_state,
            self.backups,
        )
        is_state = (
            target.name.startswith(
                ("warehouse.", "closeout.toml", "forgotten.json", "unloaded.json")
            )
            or ".sqlite" in target.name
        )
        if any(map(target.is_relative_to, own)) or (target.parent == self.root and is_state):
            raise CloseoutError(f"{output} is one of Closeout's own places. Write somewhere else.")

    def build_file(self, part: str) -> Path:
        return self.builds / f"{part}.duckdb"

    def model_snapshot(self, model: str) -> Path:
        return self.snapshots / "models" / f"{model}.duckdb"

    def snapshot(self, part: str) -> Path:
        return self.snapshots / f"{part}.duckdb"
