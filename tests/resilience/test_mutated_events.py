"""A load has a fixed cost, so all the lines that Hypothesis makes are loaded together."""

import json

from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

from pipelines.producers.switchboard.decode import Kind
from tests.support import events
from tests.support.seed import SEED

FULL_CLOSE = events.close(
    receivedAt=events.T0 - events.HOUR,
    failure={"kind": "provider_transient"},
    answerOutcome={"ending": "answered"},
    replyOk=True,
    setup={"requested": "resident", "reason": "workload_full", "seeding": "snapshot"},
    targetPr=42,
    verdict={"verdict": "approve", "findings": [{"severity": "nit"}]},
    profile={"preset": "p", "minutes": 5},
    usage={"turns": 2, "byModel": {"m": {"inputTokens": 10, "usd": 0.5}}},
    diagnosis={"shape": {"toolsMs": 5}, "byCategory": {"retry": {"count": 1, "durationMs": 5}}},
)
ORIGINALS = [
    FULL_CLOSE,
    events.envelope(FULL_CLOSE, events.T0),
    events.restarting(restartUntil=events.T0 + events.HOUR),
    events.run_point(),
    events.run_point(schema="intake-1"),
    events.review_point(),
    events.as_analytics_row(events.run_point(), weight=10),
    events.as_analytics_row(events.review_point()),
    events.live_list(events.T0, "r1", "r2"),
    {"at": events.T0, "failedWrites": {"run": 2, "review": 0}},
]
AWKWARD = [
    -1,
    1.9,
    2**31,
    2**63,
    10**12,
    10**30,
    1e308,
    "1e999",
    "9" * 30,
    "\ud83d",
    "\0",
    " ",
    "٤٢",
]
TIMES = ["0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", "2026-02-30T00:00:00Z"]
VALUES = st.sampled_from([*AWKWARD, *TIMES]) | st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=3,
)


def places_in(value):
    """Each container with each of its keys, at any depth."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places_in(value[key])


@st.composite
def mutated_lines(draw, original):
    event = json.loads(json.dumps(original))
    places = list(places_in(event))
    container, key = places[draw(st.integers(0, len(places) - 1))]
    mutation = draw(st.sampled_from(["replace", "replace", "replace", "remove", "splice"]))
    if mutation == "replace":
        container[key] = draw(VALUES)
    elif mutation == "remove":
        del container[key]
    line = json.dumps(event).encode()
    if mutation == "splice":
        start = draw(st.integers(1, len(line)))
        rest = line[start + draw(st.sampled_from([0, 1, 10, len(line)])) :]
        line = line[:start] + draw(st.binary(max_size=3)).replace(b"\n", b"") + rest
    return line


def test_no_mutation_stops_a_refresh_and_the_ledger_adds_up(folder):
    files = []

    @seed(SEED)
    @settings(
        max_examples=80,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(st.tuples(*map(mutated_lines, ORIGINALS)))
    def gather(lines):
        files.append(lines)

    gather()
    for number, lines in enumerate(files):
        folder.write(f"{number:03}.jsonl", b"\n".join(lines))

    folder.refresh()

    def stored(*tables):
        rows = " union all ".join(f"select file from {table}" for table in tables)
        return {
            r["file"]: r["n"]
            for r in folder.sql(f"select file, count(*) n from ({rows}) group by 1")
        }

    accepted, quarantined = stored(*(kind.value for kind in Kind)), stored("raw_quarantine")
    outcomes = ("accepted", "duplicate", "ignored", "quarantined")
    ledger = folder.rows("file_ledger")
    assert len(ledger) == len(files)
    for row, lines in zip(ledger, files, strict=True):
        assert row["events_read"] == sum(row[outcome] for outcome in outcomes) == len(lines), lines
        assert row["accepted"] == accepted.get(row["file"], 0), lines
        assert row["quarantined"] == quarantined.get(row["file"], 0), lines
    assert all(sum(row[outcome] for row in ledger) for outcome in outcomes)
    assert folder.report()["data"]["quarantined"] > 0
