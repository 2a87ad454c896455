"""What the client keeps between pushes, in a folder that only its user can read."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from pipelines.core.fingerprints import digest_of, signature_of, signatures
from pipelines.warehouse.atomic_files import atomic_write

FOLDER_VARIABLE = "CLOSEOUT_CLIENT_DIR"


def client_folder() -> Path:
    return Path(os.environ.get(FOLDER_VARIABLE) or "~/.closeout").expanduser().absolute()


def schedule_file() -> Path:
    """Return the file with the scheduled push's URL, token, arguments and environment."""
    return client_folder() / "schedule.json"


def read_private(path: Path) -> dict[str, Any]:
    """Return the file's JSON object, which is empty if the file is missing or damaged."""
    with suppress(OSError, ValueError):
        if isinstance(content := json.loads(path.read_bytes()), dict):
            return content
    return {}


def write_private(path: Path, content: dict[str, Any]) -> None:
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    with atomic_write(path) as draft:
        draft.touch(0o600)
        draft.write_text(json.dumps(content), encoding="utf-8")


class SentFiles:
    """Remembers which files one server has acknowledged. Losing this only sends them again."""

    def __init__(self, url: str, version: str) -> None:
        self._path = client_folder() / f"sent-{digest_of(url)[:12]}.json"
        saved = read_private(self._path)
        if saved.get("version") != version:  # Another client may read more from the same files.
            saved = {}
        self._version = version
        self.facts_digest: str = saved.get("facts_digest", "")  # Kept, as it is slow to compute.
        self.history: str = saved.get("history", "")
        self.listing: str = saved.get("listing", "")  # Of the agents' folders, when all was sent.
        self.files: dict[str, str] = saved.get("files", {})  # A signature for each path.

    def forget_files(self) -> None:
        self.listing, self.files = "", {}

    def save(self) -> None:
        fields = ("facts_digest", "history", "listing", "files")
        content = {"version": self._version, **{name: getattr(self, name) for name in fields}}
        with suppress(OSError):  # A CI job's home can be read-only.
            write_private(self._path, content)


def listing_digest(paths: Iterable[Path], *options: object) -> str:
    """Return a digest that changes when any file under the paths changes, without reading any."""
    listed: list[object] = [*signatures(paths := list(paths)).items()]
    pending, links = [str(path) for path in paths], set()
    while pending:
        with suppress(OSError), os.scandir(pending.pop()) as entries:
            for entry in entries:
                try:
                    if not entry.is_dir():
                        listed.append(f"{entry.path}:{signature_of(entry.stat())}")
                    elif not entry.is_symlink():
                        pending.append(entry.path)
                    elif (target := os.path.realpath(entry.path)) not in links:
                        links.add(target)
                        pending.append(target)
                except OSError:
                    continue
    return digest_of(listed, options)
