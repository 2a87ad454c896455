"""Where things are in the data folder."""

import os
from dataclasses import dataclass
from pathlib import Path

from pipelines.errors import CloseoutError


@dataclass(frozen=True)
class DataFolder:
    root: Path

    @classmethod
    def locate(cls, directory: Path | str | None = None) -> "DataFolder":
        """The given folder, else ``CLOSEOUT_DIR``, else ``./data``."""
        root = Path(directory or os.environ.get("CLOSEOUT_DIR") or "data").expanduser().resolve()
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
    def warehouse(self) -> Path:
        return self.root / "warehouse.duckdb"

    @property
    def lock_file(self) -> Path:
        return self.root / "warehouse.lock"

    @property
    def last_refresh(self) -> Path:
        return self.root / "last_refresh.json"

    @property
    def alert_store(self) -> Path:
        return self.root / "alerts.sqlite"

    @property
    def dagster_home(self) -> Path:
        return self.root / "dagster"

    @property
    def snapshots(self) -> Path:
        return self.root / "snapshots"

    def snapshot(self, part: str) -> Path:
        return self.snapshots / f"{part}.duckdb"
