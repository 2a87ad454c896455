"""Find the files that a refresh reads, in a stable order."""

import hashlib
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pipelines.core.errors import CloseoutError
from pipelines.core.fingerprints import signature_of, write_ahead_signature
from pipelines.core.folder import DataFolder
from pipelines.ingest.compression import content_ending

ENDINGS = (".jsonl", ".ndjson", ".json", ".csv", ".parquet", ".binpb")
AGENT_HOMES = frozenset({".claude", ".codex", ".copilot", ".gemini"})
# Version control, packages, caches, keys and old copies. Claude Code saves a tool's long output,
# which can look like anything, in `tool-results`.
_SKIPPED_FOLDERS = frozenset(
    {
        *(".git", ".hg", ".svn", ".jj"),
        *("node_modules", "site-packages", "__pycache__", ".venv", ".tox", ".cargo", ".rustup"),
        *(".cache", ".npm", ".mypy_cache", ".ssh", ".gnupg", ".aws"),
        *(".Trash", ".ipynb_checkpoints", ".rsync-partial", ".~tmp~", "tool-results"),
    }
)


@dataclass(frozen=True)
class ReadOptions:
    """The user's settings for reading a file."""

    is_named: bool = False  # The user named this file, so it is read even if it looks unrelated.
    columns: Mapping[str, str] = field(default_factory=dict)
    outcomes: Mapping[str, str] = field(default_factory=dict)
    time_zone: str | None = None

    @property
    def fingerprint(self) -> str | None:
        options = [sorted(self.columns.items()), sorted(self.outcomes.items()), self.time_zone]
        return hashlib.sha256(repr(options).encode()).hexdigest()[:12] if any(options) else None


_DEFAULT_OPTIONS = ReadOptions()


@dataclass(frozen=True)
class InputFile:
    path: Path
    name: str  # The file's name in the ledger.
    size_bytes: int
    signature: str | None  # Size and change times. None if `stat` failed; reading reports why.
    modified_ns: int = 0
    changed_ns: int = 0
    is_hidden: bool = False  # The file is under a dot-folder, where most files are not input.
    reading: ReadOptions = _DEFAULT_OPTIONS

    @property
    def ending(self) -> str:
        return content_ending(self.path)


@dataclass(frozen=True)
class Discovery:
    files: list[InputFile]
    skipped: list[Path]  # The files and folders that were skipped.

    @property
    def skipped_count(self) -> int:
        return len(self.skipped)


def is_event_file(path: Path) -> bool:
    """Whether a search reads the file. Of SQLite's files, it reads only OpenCode's store."""
    name = path.name.lower()
    return content_ending(path) in ENDINGS or (name.startswith("opencode") and name.endswith(".db"))


def is_skipped_folder(path: Path) -> bool:
    return path.name in _SKIPPED_FOLDERS


def ledger_name(folder: DataFolder, path: Path) -> str:
    """Return the file's name in the ledger: relative if inside the data folder, which may move."""
    name = str(path).removeprefix(f"{folder.root}{os.sep}")
    return os.fsencode(name).decode(errors="backslashreplace")


def is_under(name: str, root: str) -> bool:
    return name == root or name.startswith(root.rstrip(os.sep) + os.sep)


def canonical_path(path: Path) -> Path:
    """Resolve the path. A link to a file keeps its name, whose extension says how to read it."""
    path = path.expanduser()
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


def check_named_paths(paths: Sequence[Path]) -> None:
    """Raise CloseoutError unless each path is a folder or a file with a supported extension."""
    for path in map(Path.expanduser, paths):
        if not path.exists():
            raise CloseoutError(f"{path} does not exist.")
        is_supported = is_event_file(path) or path.suffix.lower() == ".db"
        if not path.is_dir() and not (path.is_file() and is_supported):
            raise CloseoutError(
                f"{path} is not an event file: the name must end in {', '.join(ENDINGS)},"
                " optionally followed by .gz or .zst, or in .db."
            )


def discover(
    folder: DataFolder, paths: Sequence[Path] = (), *, with_inbox: bool = True
) -> Discovery:
    """Find the event files in the inbox and under ``paths``, sorted by path."""
    check_named_paths(paths)
    files: dict[str, InputFile] = {}
    others: set[Path] = set()
    inbox = [folder.inbox] if with_inbox and folder.inbox.is_dir() else []
    for root in (*inbox, *map(canonical_path, paths)):
        for entry in _walk(root, folder) if root.is_dir() else [stat_input_file(folder, root)]:
            if isinstance(entry, InputFile):
                files[str(entry.path)] = entry
            else:
                others.add(entry)
    in_order = sorted(files.values(), key=lambda file: file.path.parts)
    return Discovery(in_order, sorted(path for path in others if str(path) not in files))


def _walk(root: Path, folder: DataFolder) -> Iterator[InputFile | Path]:
    """Yield each file to read, and the path of each file or folder that is skipped."""
    # Skip Closeout's own folders, and any folder that a link leads back to.
    visited = {
        *(folder.root, folder.dagster_home, folder.snapshots, folder.source_state, folder.tracker),
        *(folder.builds, folder.claims, folder.delivery_leases),
    } - {root.resolve()}
    # Dot-folders above the root do not count as hidden: the data folder itself may be in one.
    pending = [(root, root.resolve(), False)]
    while pending:
        directory, resolved, is_in_hidden = pending.pop()
        if resolved in visited:
            continue
        visited.add(resolved)
        try:
            with os.scandir(directory) as listing:
                entries = sorted(listing, key=lambda entry: entry.name, reverse=True)
        except OSError:
            # Yield the folder as a file, so that the read error appears in the quarantine.
            yield stat_input_file(folder, directory, is_hidden=is_in_hidden)
            continue
        is_hidden = is_in_hidden or directory.name.startswith(".")
        is_foreign = is_hidden and AGENT_HOMES.isdisjoint(directory.parts)
        for entry in entries:
            path = directory / entry.name
            if _is_folder(entry):
                if is_skipped_folder(path) or (is_foreign and _is_private_or_linked(path)):
                    yield path
                else:
                    target = path.resolve() if entry.is_symlink() else resolved / entry.name
                    pending.append((path, target, is_hidden))
            elif entry.name.startswith("."):
                # Closeout's own locks, drafts and notes are not worth listing.
                if directory not in (folder.root, folder.received) and path.suffix != ".draft":
                    yield path
            elif _is_input(entry, path) and not (is_foreign and _is_private_or_linked(path)):
                yield stat_input_file(folder, path, is_hidden=is_hidden)
            else:
                yield path


def _is_input(entry: os.DirEntry[str], path: Path) -> bool:
    """Whether the entry is an event file and not a named pipe, which would block for ever."""
    return is_event_file(path) and (entry.is_file(follow_symlinks=False) or not path.is_fifo())


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # Such as a link to itself.
        return False


def _is_private_or_linked(path: Path) -> bool:
    """Whether the path is unreadable or links to a folder, as in other programs' dot-folders."""
    if path.name in AGENT_HOMES:
        return False
    return not os.access(path, os.R_OK) or (path.is_symlink() and path.is_dir())


def stat_input_file(folder: DataFolder, path: Path, *, is_hidden: bool = False) -> InputFile:
    name = ledger_name(folder, path)
    try:
        status = path.stat()
    except OSError:
        return InputFile(path, name, 0, None, is_hidden=is_hidden)
    times = status.st_mtime_ns, status.st_ctime_ns
    signature = signature_of(status) + write_ahead_signature(path)
    return InputFile(path, name, status.st_size, signature, *times, is_hidden)
