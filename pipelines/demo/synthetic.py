"""Draw synthetic values and write them to files. The same seed gives the same bytes."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path
from random import Random
from typing import TypeVar

import msgspec

from pipelines.core.json import Json
from pipelines.core.times import from_ms, iso

T = TypeVar("T")

MINUTE_MS = 60_000
HOUR_MS = 60 * MINUTE_MS
DAY_MS = 24 * HOUR_MS


def draw(random: Random, weights: Mapping[T, float]) -> T:
    return random.choices(list(weights), list(weights.values()))[0]


def hex_id(random: Random, digits: int = 32) -> str:
    return f"{random.getrandbits(4 * digits):0{digits}x}"


def stamp(at_ms: int) -> str:
    return iso(from_ms(at_ms))


def write_rows(path: Path, rows: Sequence[Json]) -> None:
    """Write rows as CSV or JSON lines, depending on the file's extension."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".jsonl":
        path.write_bytes(msgspec.json.Encoder().encode_lines(rows))
        return
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, dict.fromkeys(column for row in rows for column in row))
        writer.writeheader()
        writer.writerows(rows)
