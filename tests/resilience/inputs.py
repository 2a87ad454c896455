"""The events that each mishap must not lose, and ways to spoil a file."""

import gzip
import json

from tests.support.events import SECOND, T0, close

MIB = 1024 * 1024
HEADER_BYTES = 3 * 4096
NEW_EVENTS = [close(f"new{n}", finishedAt=T0 - n * SECOND, prompt="p" * 1000) for n in range(2000)]


def as_lines(events):
    return b"".join(json.dumps(event).encode() + b"\n" for event in events)


def gzip_bomb(start, filler, mebibytes, end=b""):
    """Gzip members may be joined, so gibibytes cost the packing of one mebibyte."""
    member = gzip.compress(filler * (MIB // len(filler)))
    return gzip.compress(start) + member * mebibytes + gzip.compress(end)


def ruin(path, offset):
    with path.open("rb+") as file:
        file.seek(offset)
        file.write(b"\xa5" * 64)


def ruin_a_block_of(folder, table):
    places = folder.settings.folder
    path = places.warehouse if table.startswith("raw_") else places.build_file("reviews")
    (row,) = folder.built_sql(f"""
        select max(block_id) as block, any_value(block_size) as size
        from pragma_storage_info('{table}'), pragma_database_size()
        where database_name = '{"warehouse" if table.startswith("raw_") else "reviews_build"}'
    """)
    assert row["block"] > 0
    ruin(path, HEADER_BYTES + row["block"] * row["size"] + 100)
