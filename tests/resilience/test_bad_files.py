import gzip
import json
import zlib

from pipelines.ingest.dismiss_entries import dismiss
from tests.resilience.inputs import MIB, NEW_EVENTS, as_lines, gzip_bomb, ruin, ruin_a_block_of
from tests.resilience.processes import limited_refresh
from tests.support.command import closeout
from tests.support.events import close

# RLIMIT_DATA: all private writable memory, touched or not. An allocation past it fails.
MEMORY_CAP = f"--data={2048 * MIB}"


def unresolved(folder):
    entries = [row for row in folder.rows("quarantine") if row["resolved_at"] is None]
    return sorted((row["file"].removeprefix("inbox/"), row["reason"]) for row in entries)


def cut_off_gzip(whole_events, cut_event):
    packer = zlib.compressobj(wbits=31)
    text = as_lines(whole_events) + as_lines([cut_event])[:100]
    return packer.compress(text) + packer.flush(zlib.Z_SYNC_FLUSH)


def past_the_limits(good_events):
    """For each file, its content and the words of its one quarantine entry."""
    before, after = as_lines(good_events[:1]), as_lines(good_events[1:])
    long_line = as_lines([close("long", prompt="p" * 16 * MIB)])
    deep_line = as_lines([close("deep", events=json.loads("[" * 200 + "]" * 200))])
    return {
        "long.jsonl": (before + long_line + after, "limit of 16 MiB"),
        "deep.jsonl": (before + deep_line + after, "more than 200 levels"),
        "deep.json": (b"[" * MIB, "more than 200 levels"),
        "large.json.gz": (gzip_bomb(b"[", b"{},", 257, b"{}]"), "limit of 256 MiB"),
        "bomb.jsonl.gz": (gzip_bomb(b'{"prompt": "', b"p", 4096), "limit of 16 MiB"),
    }


def lose_all_but_the_raw_tables(folder):
    for path in folder.inbox.iterdir():
        path.unlink()
    ruin_a_block_of(folder, "runs")
    ruin(folder.settings.folder.snapshot("reviews"), 0)
    closeout("report", "--dir", folder.root).assert_refused("snapshot", "closeout refresh")


def test_a_capped_refresh_survives_bad_files_an_emptied_inbox_and_a_damaged_snapshot(
    example_copy, clean
):
    folder = example_copy
    lose_all_but_the_raw_tables(folder)
    in_bad_files, packed, unreadable = NEW_EVENTS[:2], NEW_EVENTS[2:100], NEW_EVENTS[100:200]
    bad_files = past_the_limits(in_bad_files) | {
        "cut.jsonl.gz": (cut_off_gzip(packed[:-1], packed[-1]), "cut off"),
        "locked.jsonl": (as_lines(unreadable), "cannot be read"),
    }
    for name, (content, _) in bad_files.items():
        folder.write(name, content)
    (folder.inbox / "locked.jsonl").chmod(0)
    folder.write("good.jsonl", NEW_EVENTS[200:])

    result = limited_refresh(folder, MEMORY_CAP)

    assert result.code == 0, result.err
    entries = [entry for entry in unresolved(folder) if entry[0] != "events.jsonl"]
    assert [name for name, _ in entries] == sorted(bad_files)
    for name, reason in entries:
        assert bad_files[name][1] in reason
    missing = len(unreadable) + 1
    assert folder.report()["usage"]["runs"] == clean.report()["usage"]["runs"] - missing

    (folder.inbox / "locked.jsonl").chmod(0o644)
    folder.write("cut.jsonl.gz", gzip.compress(as_lines(packed)))
    for name in bad_files.keys() - {"locked.jsonl", "cut.jsonl.gz"}:
        with folder.opened() as warehouse:
            assert dismiss(warehouse, folder.settings.folder, folder.inbox / name) == 1
    folder.refresh()
    assert folder.report() == clean.report()


def test_a_file_that_grows_while_it_is_read(example_copy, clean):
    text = as_lines(NEW_EVENTS)
    first_cut, second_cut = len(text) * 3 // 4, len(text) - 100
    path = example_copy.write("new.jsonl", text[:first_cut])

    def grow_to(size):
        with path.open("ab") as file:
            file.write(text[file.tell() : size])

    # Progress is reported after each piece, and the file is longer than one.
    example_copy.load(progress=lambda *_: grow_to(second_cut))
    assert path.stat().st_size == second_cut
    (read,) = example_copy.load()  # What was added may have been missed, so it is read again.
    assert (read.events_read, read.quarantined) == (len(NEW_EVENTS), 1)

    grow_to(len(text))
    example_copy.refresh()
    assert example_copy.report() == clean.report()
