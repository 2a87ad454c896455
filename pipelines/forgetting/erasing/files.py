"""Remove forgotten people from the files that Closeout pulled or received."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from filelock import FileLock

from pipelines.core.folder import DataFolder
from pipelines.core.settings import Sources
from pipelines.core.times import from_ms
from pipelines.forgetting.lines import lines_without_people
from pipelines.forgetting.people import Forgotten, UnfinishedForget, json_spellings
from pipelines.warehouse.atomic_files import atomic_write

# Match Closeout's file names exactly, so that a user's file in these folders is never changed.
_DAY = r"(\d{4})-?(\d\d)-?(\d\d)"
_OWN_FILE_NAME = re.compile(_DAY + r"(-\d{5}|T\d{6}\.\d{3}Z-\d{3,}-[0-9a-f]{8})\.jsonl")


def clean_own_files(
    folder: DataFolder, forgotten: Forgotten, work: UnfinishedForget, *, dry_run: bool = False
) -> int:
    """Erase people from pulled and received files, and return how many files changed."""

    def clean(path: Path) -> bytes | None:
        # A file holds no run from after its day, so earlier passes cleaned the older files.
        day = "-".join(next(iter(re.findall(_DAY, path.name)), ()))
        may_be_due = work.since_ms is not None and day >= str(from_ms(work.since_ms).date())
        if not (may_be_due or work.ids):
            return None
        lines = path.read_bytes()
        lower = lines.lower()
        may_name = (
            not person.isascii() or any(s.encode() in lower for s in json_spellings(person.lower()))
            for person in (id_.removeprefix("github:") for id_ in work.ids)  # Issues have logins.
        )
        return lines_without_people(lines, forgotten) if may_be_due or any(may_name) else None

    return rewrite_own_files(folder, clean, dry_run=dry_run)


def rewrite_own_files(
    folder: DataFolder, clean: Callable[[Path], bytes | None], *, dry_run: bool = False
) -> int:
    """Replace each file with ``clean``'s result, unless that is None. Return how many differ."""
    changed = 0
    for path, lock in own_files(folder):
        with FileLock(lock):  # One file at a time, so that the receiver hardly waits.
            if (content := clean(path)) is None or content == path.read_bytes():
                continue
            changed += 1
            if not dry_run:
                with atomic_write(path) as draft:
                    draft.write_bytes(content)
    for home, lock in () if dry_run else _own_folders(folder):
        with FileLock(lock):
            for draft in home.glob("????-??/.*.jsonl.draft"):
                draft.unlink()
    return changed


def own_files(folder: DataFolder) -> Iterator[tuple[Path, Path]]:
    """Yield each file that Closeout pulled or received, with its writer's lock."""
    for home, lock in _own_folders(folder):
        paths = sorted(home.glob("????-??/*.jsonl"))
        yield from ((path, lock) for path in paths if _OWN_FILE_NAME.fullmatch(path.name))
    yield from ((path, folder.source_state / "github.lock") for path in folder.all_pulled_issues())


def _own_folders(folder: DataFolder) -> Iterator[tuple[Path, Path]]:
    """Yield each folder of such files with its lock, even for sources no longer configured."""
    homes = {
        folder.inbox / name: folder.source_state / f"{name}.lock"
        for name in Sources.__struct_fields__
    }
    by_token = folder.received.glob("[0-9a-f]" * 12)
    homes |= dict.fromkeys([folder.received, *by_token], folder.received / ".lock")
    return ((home, lock) for home, lock in homes.items() if any(home.glob("????-??")))
