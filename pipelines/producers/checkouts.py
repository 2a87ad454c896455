"""Finds the repository of a working folder from git's own files, without running git."""

import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from pipelines.producers.adapter import CodingLabels, repository_from_url
from pipelines.producers.facts import Close

_REMOTE = re.compile(r'^\s*\[remote "(.+)"\][^[]*?^\s*url\s*=\s*"?([^"\s]+)', re.M | re.I)
# A URL with a host, or `host:path`. The path of a local remote can name its user.
_HOSTED = re.compile(r"(?!file:)[^/\\:]{2,}:")


def repository_of_run(run: Close) -> str | None:
    """Return the repository of the folder that the run worked in, if that is on this machine."""
    place = run.default_labels
    return repository_of(place.folder) if isinstance(place, CodingLabels) and place.folder else None


@lru_cache(maxsize=1024)
def repository_of(folder: str) -> str | None:
    """Return `owner/name` of the checkout that holds the folder, preferring its `origin`."""
    start = Path(folder)
    with suppress(OSError, ValueError):
        # A folder on another machine is never looked up, as Windows would sign in to that machine.
        is_local = start.is_absolute() and not folder.startswith(("\\\\", "//"))
        for root in (start, *start.parents) if is_local else ():
            if root == Path.home():  # A repository of dotfiles does not hold all of one's work.
                break
            if (root / ".git").exists():
                remotes = dict(_REMOTE.findall(_read(_git_folder(root) / "config")))
                url = remotes.get("origin") or next(iter(remotes.values()), "")
                return repository_from_url(url) if _HOSTED.match(url) else None
    return None


def _git_folder(root: Path) -> Path:
    """Return the folder with a checkout's config. A worktree or a submodule only points to it."""
    folder = root / ".git"
    if folder.is_file():
        folder = root / _read(folder).removeprefix("gitdir:").strip()
    common = folder / "commondir"
    return folder / _read(common).strip() if common.is_file() else folder


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace")
