"""The layout of the data folder."""

import os
from dataclasses import dataclass
from pathlib import Path

from pipelines.core.errors import CloseoutError

BOARD_URL_VARIABLE = "CLOSEOUT_BOARD_URL"


class _FolderPath:
    """A descriptor that returns the path of a name inside the data folder."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, folder: "DataFolder", _owner: type) -> Path:
        return folder.root / self._name


@dataclass(frozen=True)
class DataFolder:
    root: Path

    # Input
    settings_file = _FolderPath("closeout.toml")
    inbox = _FolderPath("inbox")
    received = _FolderPath("inbox/received")
    tracker = _FolderPath("tracker")
    people = _FolderPath("people.csv")
    seeds = _FolderPath("seeds")
    user_models = _FolderPath("sql")

    # State that cannot be rebuilt
    warehouse = _FolderPath("warehouse.duckdb")
    forgotten = _FolderPath("forgotten.json")
    saved_unloads = _FolderPath("unloaded.json")
    source_state = _FolderPath("sources")
    history_id = _FolderPath("sources/history-id")  # A reset and a restore both leave this behind.
    site_state = _FolderPath(".site.json")
    alert_store = _FolderPath("alerts.sqlite")
    delivery_store = _FolderPath("delivery.sqlite")
    board_store = _FolderPath("board.sqlite")
    board_marker = _FolderPath(".board")  # Names the kind of store, so a lost board is an error.
    tokens_marker = _FolderPath(".tokens")  # The board's store holds only tokens, and no board.
    demo_marker = _FolderPath(".synthetic-demo.json")

    # Output, caches and history
    snapshots = _FolderPath("snapshots")
    builds = _FolderPath(".builds")
    refresh_record = _FolderPath(".builds/refresh.json")
    last_refresh = _FolderPath(".last_refresh.json")
    backups = _FolderPath("backups")
    dagster_home = _FolderPath("dagster")

    # Locks, and markers of unfinished work
    lock_file = _FolderPath("warehouse.lock")
    last_refresh_lock = _FolderPath(".last_refresh.lock")
    claims = _FolderPath(".claims")
    delivery_leases = _FolderPath(".leases")
    restore_marker = _FolderPath(".restoring")
    forget_marker = _FolderPath(".forgetting.json")

    @classmethod
    def locate(cls, directory: Path | str | None = None) -> "DataFolder":
        """Return the folder at ``directory``, else at ``CLOSEOUT_DIR``, else at ``./data``."""
        chosen = directory or os.environ.get("CLOSEOUT_DIR") or "data"
        root = Path(os.path.expanduser(chosen)).resolve()  # noqa: PTH111 (Path's raises for ~nobody)
        if root.exists() and not root.is_dir():
            raise CloseoutError(f"The data folder {root} is a file, not a folder.")
        return cls(root)

    @property
    def has_board(self) -> bool:
        is_set = bool(os.environ.get(BOARD_URL_VARIABLE, "").strip())
        has_file = self.board_store.exists() and not self.tokens_marker.exists()
        return is_set or self.board_marker.exists() or has_file

    @property
    def has_tokens(self) -> bool:
        """Whether the folder has a token store. Every board has one."""
        return self.has_board or self.tokens_marker.exists()

    def received_with(self, token_id: str | None) -> Path:
        """Return the folder for what one token sent. No path names a person."""
        return self.received / (token_id or "")

    @property
    def is_demo(self) -> bool:
        return self.demo_marker.exists()

    def refuse_to_overwrite(self, output: Path) -> None:
        """Raise if an export to ``output`` would overwrite Closeout's files or become input."""
        target = output.resolve()
        inputs = (self.inbox, self.tracker, self.source_state, self.people, self.seeds)
        own_folders = (*inputs, self.snapshots, self.builds, self.dagster_home, self.backups)
        state_files = ("warehouse.", "closeout.toml", "forgotten.json", "unloaded.json")
        is_state = target.name.startswith(state_files) or ".sqlite" in target.name
        if any(map(target.is_relative_to, own_folders)) or (
            target.parent == self.root and is_state
        ):
            raise CloseoutError(f"Closeout uses {output} itself. Choose another output path.")

    def pulled_issues(self, repository: str) -> Path:
        return self.tracker / f"pulled-from-github.{repository.lower().replace('/', '.')}.jsonl"

    def all_pulled_issues(self) -> list[Path]:
        return sorted(self.tracker.glob(self.pulled_issues("*").name))

    def build_file(self, part: str) -> Path:
        return self.builds / f"{part}.duckdb"

    def model_snapshot(self, model: str) -> Path:
        return self.snapshots / "models" / f"{model}.duckdb"

    def snapshot(self, part: str) -> Path:
        return self.snapshots / f"{part}.duckdb"
