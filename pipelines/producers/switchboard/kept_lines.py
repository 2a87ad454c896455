"""What the quarantine keeps of Switchboard's bad lines."""

from collections.abc import Sequence
from typing import NamedTuple

from pipelines.ingest.json_text import is_json
from pipelines.ingest.problems import BadEventError
from pipelines.producers.switchboard.batches import decode_batch
from pipelines.producers.switchboard.trimming import trimmed_line


class KeptLine(NamedTuple):
    content: bytes
    is_trimmed: bool
    # A reason quotes the bad value, which can be free text. This one is of the trimmed line.
    problem: BadEventError | None


def kept_lines(lines: Sequence[bytes]) -> list[KeptLine]:
    """``problem`` is None for a line that is not JSON, or that is bad no longer."""
    trimmed = {n: trimmed_line(line) for n, line in enumerate(lines) if is_json(line)}
    places, again = list(trimmed), decode_batch(list(trimmed.values())).rejections
    problems = {places[bad.position]: bad.problem for bad in again}
    return [
        KeptLine(trimmed.get(n, line), n in trimmed, problems.get(n))
        for n, line in enumerate(lines)
    ]
