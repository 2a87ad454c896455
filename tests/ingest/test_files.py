import gzip
import json
import tracemalloc

import pytest

from pipelines.ingest import files
from pipelines.ingest.compression import zstd
from pipelines.ingest.files import KEPT_BYTES, MAX_LINE_BYTES, MIB, Lines, read_events

A, B = b'{"id": "a"}', b'{"id": "b"}'


@pytest.fixture
def read(tmp_path):
    """Each event's number with its text, or with the cause when it cannot be read."""

    def read(name, content):
        path = tmp_path / name
        path.write_bytes(content)
        found = []
        for piece in read_events(path):
            if isinstance(piece, Lines):
                found += zip(piece.numbers, piece.texts, strict=True)
            else:
                found.append((piece.number, piece.problem.cause))
        return found

    return read


@pytest.mark.parametrize("name", ["e.jsonl", "e.NDJSON", "e.json", "e.jsonl.gz", "e.Json.GZ"])
def test_one_event_a_line(read, name):
    content = b"\xef\xbb\xbf" + A + b"\r\n\r\n \t\n" + B
    packed = gzip.compress(content) if name.lower().endswith(".gz") else content
    assert read(name, packed) == [(1, A), (4, B)]


@pytest.mark.parametrize(
    "document",
    [
        b"\xef\xbb\xbf[%s, %s]\r\n",
        b'{"items": [%s]}{"items": []}{"items": [%s]}',
        b"[%s][%s]",
        b'{"items": [%s, %s], "next": null}',
        b'{"runs": [%s, %s]}',
        b'{"meta": [{"name": "blob1"}], "items": [], "data": [%s, %s], "rows": 2}',
        b'{"note": "\\ud83d", "mean": NaN, "data": [%s, %s]}',
    ],
)
def test_the_events_of_a_document_of_one_line_are_numbered_by_position(read, document):
    assert read("e.json", document % (A, B)) == [(1, A), (2, B)]


@pytest.mark.parametrize(
    ("document", "lines"),
    [
        (b"[\r\n%s,\r\n\r\n%s\r\n]\r\n", [2, 4]),
        (b'{"first": {"id": "a"},\n "items": [\n%s, %s]}', [3, 3]),
        (b'\n{"runs": [%s]}\n{"mean": NaN,\n"runs": [\n%s]}', [2, 5]),
    ],
)
def test_the_events_of_a_longer_document_have_the_line_that_an_editor_shows(read, document, lines):
    assert read("e.json", document % (A, B)) == list(zip(lines, (A, B), strict=True))


def test_a_broken_document_names_the_line_of_its_fault(read):
    ((line, _),) = read("e.json", b"[\n%s,\n%s,\n{'id': 3},\n4]" % (A, B))
    assert line == 4


@pytest.mark.parametrize("name", ["e.jsonl.zst", "e.JSON.ZST"])
def test_zstandard_is_read_frame_after_frame_up_to_a_cut(read, name):
    frames = zstd.compress(A + b"\n") + zstd.compress(B + b"\n")
    assert read(name, frames) == [(1, A), (2, B)]
    cut = frames + zstd.compress(A)[:-4]
    assert read(name, cut) == [(1, A), (2, B), (3, "the Zstandard data is cut off or damaged")]


def test_a_single_event_may_have_an_array_called_data(read):
    event = json.dumps({"id": "a", "startedAt": 1, "data": [1, 2]}, indent=2).encode()
    assert read("e.json", event + b"\n") == [(1, event)]


@pytest.mark.parametrize(
    ("name", "content"),
    [("e.jsonl", b""), ("e.json", b" \n"), ("e.json", b"[]"), ("e.json", b'{"items": []}')],
)
def test_a_file_without_events(read, name, content):
    assert read(name, content) == []


def test_numbers_run_on_through_a_large_file(read):
    events = [b'{"n": %d, "pad": "%s"}' % (n, b"x" * 1000) for n in range(2500)]
    assert read("e.jsonl", b"\n".join(events)) == list(enumerate(events, 1))
    assert read("e.json", b"[%s]" % b",".join(events)) == list(enumerate(events, 1))


def test_bad_lines_do_not_hide_that_a_json_file_has_one_event_a_line(read):
    lines = [b"starting export", b"connected", A, b'{"id": "b",']
    assert read("e.json", b"\n".join(lines)) == list(enumerate(lines, 1))


@pytest.mark.parametrize("content", [b"[\n%s,\n%s" % (A, B), b'{\n  "id": "a",\n', b"7"])
def test_a_broken_document_is_one_entry(read, content):
    assert read("e.json", content) == [(1, "the file is not a JSON object or array")]


@pytest.mark.parametrize("name", ["e.jsonl", "e.json"])
@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "utf-32"])
def test_another_encoding_is_one_entry_that_says_so(read, name, encoding):
    ((_, cause),) = read(name, (A + b"\n" + B).decode().encode(encoding))
    assert "not UTF-8" in cause


@pytest.mark.parametrize("name", ["e.jsonl.gz", "e.json.gz"])
def test_a_cut_off_gzip_gives_its_whole_lines_and_one_entry(read, name):
    stored = gzip.compress(A + b"\n" + B + b'\n{"id": "the cut is here"}\n', compresslevel=0)
    assert read(name, stored[:-20]) == [(1, A), (2, B), (3, "the gzip data is cut off or damaged")]


def test_a_gz_that_is_not_gzip(read):
    assert read("e.jsonl.gz", A) == [(1, "the gzip data is cut off or damaged")]


def test_the_line_limit_costs_only_that_line(read):
    longest = b"x" * MAX_LINE_BYTES
    found = read("e.jsonl", b"\r\n".join([longest, longest + b"x", B]))
    assert len(found[0][1]) == MAX_LINE_BYTES
    assert found[1:] == [(2, "the line is over the limit of 16 MiB"), (3, B)]


def test_an_endless_line_is_rejected_in_bounded_memory(tmp_path):
    path = tmp_path / "e.jsonl.gz"
    path.write_bytes(gzip.compress(b"x" * MIB) * 1000)
    tracemalloc.start()
    try:
        (piece,) = read_events(path)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert "the rest was not read" in piece.problem.cause
    assert len(piece.start) == KEPT_BYTES
    assert peak < 2 * MAX_LINE_BYTES


def test_the_document_limit_does_not_apply_to_one_event_a_line(read, monkeypatch):
    monkeypatch.setattr(files, "MAX_DOCUMENT_BYTES", 2 * MIB)
    events = [b'{"pad": "%s"}' % (b"x" * 100_000)] * 30
    assert read("e.json", b"[%s]" % b",\n".join(events)) == [
        (1, "the JSON document is over the limit of 256 MiB")
    ]
    assert len(read("e.json", b"\n".join(events))) == 30


def test_a_document_nested_without_end(read):
    assert read("e.json", b"[" * 100_000) == [(1, "the file is nested more than 200 levels deep")]


def test_an_array_of_millions_of_bare_values_is_not_split(tmp_path):
    path = tmp_path / "a.json"
    path.write_bytes(b"[" + b"1," * 1_000_001 + b"1]")
    (piece,) = read_events(path)
    assert "not events" in piece.problem.reason
