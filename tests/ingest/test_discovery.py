import os

import pytest

from pipelines.core.errors import CloseoutError
from pipelines.ingest.discovery import discover


def names(folder, *paths):
    return [file.name for file in discover(folder.settings.folder, paths).files]


def test_folders_are_walked_in_path_order_and_what_is_skipped_is_counted(folder):
    wanted = [".agent/r.csv.zst", "a/deep/z.ndjson", "b.JSONL.GZ", "c.json"]
    for name in [*reversed(wanted), ".part.jsonl", ".git/x.json", "notes.txt", "a/x.gz"]:
        folder.write(name, b"")
    os.mkfifo(folder.inbox / "pipe.jsonl")
    assert names(folder) == [f"inbox/{name}" for name in wanted]
    assert discover(folder.settings.folder).skipped_count == 5


def test_a_file_is_listed_once_however_it_is_reached(folder):
    path = folder.write("a/e.jsonl", b"")
    (path.parent / "circle").symlink_to(folder.inbox)
    assert names(folder, path, path.parent / ".." / "a", folder.root.parent) == ["inbox/a/e.jsonl"]


def test_a_file_outside_the_data_folder_goes_by_its_full_path(folder, tmp_path):
    folder.inbox.rmdir()
    path = tmp_path.resolve() / "e.json"
    path.touch()
    assert names(folder, path) == [str(path)]


def test_the_data_folder_can_be_named_but_its_own_files_are_no_input(folder):
    folder.write("../exports/e.jsonl", b"")
    folder.write("../dagster/run.json", b"")
    assert names(folder, folder.root) == ["exports/e.jsonl"]


def test_a_named_path_must_exist_and_be_an_event_file(folder):
    with pytest.raises(CloseoutError, match=r"gone\.jsonl does not exist"):
        names(folder, folder.root / "gone.jsonl")
    with pytest.raises(CloseoutError, match=r"runs\.xlsx is not an event file"):
        names(folder, folder.write("runs.xlsx", b""))
