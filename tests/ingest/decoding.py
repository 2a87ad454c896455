"""Decoding for tests. A batch has a fixed cost, so tables of cases go through in one."""

import json

from pipelines.producers.switchboard.batches import decode_batch


def as_line(event):
    return event if isinstance(event, bytes) else json.dumps(event).encode()


def decoded(*events):
    """For each event: its row with its `kind`, the reason it was refused, or None if ignored."""
    batch = decode_batch([as_line(event) for event in events])
    results = dict.fromkeys(batch.ignored)
    results |= {position: problem.reason for position, problem in batch.problems.items()}
    for kind, frame in batch.frames.items():
        results |= {row.pop("position"): row | {"kind": kind} for row in frame.to_dicts()}
    return [results[position] for position in range(len(events))]


def assert_reasons(*cases):
    """Each case is an event and the start of the reason that it is refused with."""
    results = decoded(*(event for event, _ in cases))
    starts = [str(result)[: len(start)] for result, (_, start) in zip(results, cases, strict=True)]
    assert starts == [start for _, start in cases]


def assert_rows(*cases):
    """Each case is an event and some columns of its row."""
    results = decoded(*(event for event, _ in cases))
    for result, (event, columns) in zip(results, cases, strict=True):
        assert isinstance(result, dict), f"{event} gave {result}"
        assert {name: result[name] for name in columns} == columns, event
