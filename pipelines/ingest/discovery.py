"""Which files a refresh looks at, and in what order."""

import hashlib
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pipelines.core.errors import CloseoutError
from pipelines.core.folder import DataFolder

ENDINGS = (".jsonl", ".ndjson", ".json", ".csv", ".parquet", ".binpb")


@dataclass(frozen=True)
class Reading:
    """What its owner says about how to read a file."""

    is_named: bool = False
    columns: Mapping[str, str] = field(default_factory=dict)
    outcomes: Mapping[str, str] = field(default_factory=dict)
    time_zone: str | None = None

    @property
    def fingerprint(self) -> str | None:
        options = [sorted(self.columns.items()), sorted(self.outcomes.items()), self.time_zone]
        return hashlib.sha256(repr(options).encode()).hexdigest()[:12] if any(options) else None


@dataclass(frozen=True)
class InputFile:
    path: Path
    name: str  # As the ledger knows it.
    size_bytes: int
    signature: str | None  # None when the path cannot be examined; reading it then says why.
    modified_ns: int = 0
    reading: Reading = field(default_factory=Reading)
    changed_ns: int = 0

    @property
    def ending(self) -> str:
        return "." + self.path.name.lower().removesuffix(".gz").rpartition(".")[2]


@dataclass(frozen=True)
class Discovery:
    files: list[InputFile]
    others: list[Path]  # Those that were passed over.

    @property
    def passed_over(self) -> int:
        return len(self.others)


def is_event_file(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith(ENDINGS)


def ledger_name(folder: DataFolder, path: Path) -> str:
    """Relative inside the data folder, so that the folder can move."""
    name = str(path).removeprefix(f"{folder.root}{os.sep}")
    return os.fsencode(name).decode(errors="backslashreplace")


def canonical(path: Path) -> Path:
    """One spelling for each file. A link keeps its own name, whose ending says how to read it."""
    path = path.expanduser()
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


def check_named_paths(paths: Sequence[Path]) -> None:
    for path in map(Path.expanduser, paths):
        if not path.exists():
            raise CloseoutError(f"{path} does not exist.")
        if not path.is_dir() and not (path.is_file() and is_event_file(path)):
            raise CloseoutError(
                f"{path} is not an event file: the name must end in {', '.join(ENDINGS)},"
                " or one of those and .gz."
            )


def discover(
    folder: DataFolder, paths: Sequence[Path] = (), *, with_inbox: bool = True
) -> Discovery:
    """The event files of the inbox and the given paths, in path order."""
    check_named_paths(paths)
    events: set[Path] = set()
    others: set[Path] = set()
    inbox = [folder.inbox] if with_inbox and folder.inbox.is_dir() else []
    for root in (*inbox, *map(canonical, paths)):
        for path, is_event in _walk(root, folder) if root.is_dir() else [(root, True)]:
            (events if is_event else others).add(path)
    return Discovery(
        [examine(folder, path) for path in sorted(events, key=lambda path: path.parts)],
        sorted(others),
    )


def _walk(root: Path, folder: DataFolder) -> Iterator[tuple[Path, bool]]:
    unlistable: list[OSError] = []
    # Closeout's own files are no input, and a link may lead in a circle.
    seen = {
        folder.root,
        folder.dagster_home,
        folder.snapshots,
        folder.source_state,
        folder.tracker,
    } - {root.resolve()}
    for parent, folders, names in os.walk(root, onerror=unlistable.append, followlinks=True):
        here = Path(parent)
        if here.resolve() in seen:
            folders.clear()
            continue
        seen.add(here.resolve())
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for path in (here / name for name in names if not name.startswith(".")):
            yield path, is_event_file(path) and not path.is_fifo()
    # Handed on as files, so that the failure to read them is quarantined and seen.
    yield from ((Path(error.filename), True) for error in unlistable)


def examine(folder: DataFolder, path: Path) -> InputFile:
    name = ledger_name(folder, path)
    try:
        status = path.stat()
    except OSError:
        return InputFile(path, name, 0, None)
    # The change time catches a rewrite that keeps the size and restores the modification time.
    signature = f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
    return InputFile(
        path, name, status.st_size, signature, status.st_mtime_ns, changed_ns=status.st_ctime_ns
    )
