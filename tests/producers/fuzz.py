"""`make fuzz`: mutated lines through every adapter, and on into the rows, under a cap on memory.

It fails on a crash, a fact that the receiver would refuse, a ledger that does not add up, a
blocking check, or free text that was stored.
"""

import argparse
import copy
import json
import resource
import tempfile
from collections import Counter
from pathlib import Path
from random import Random

import msgspec

from pipelines.ingest.discovery import discover
from pipelines.producers.bundles import as_lines, decode_bundle, make_bundles
from pipelines.producers.facts import Fact
from pipelines.producers.reading import read_work
from pipelines.producers.recognition import split_into_work
from tests.producers.binary import as_parquet, as_protobuf
from tests.producers.opencode_store import small_store
from tests.support.cases import CASES, SECRET, files_of
from tests.support.memory import Memory

ODD_VALUES = [
    *(None, True, False, 0, -1, 1.5, 10**12, 10**12 + 1, 2**63, 10**40, 1e308, float("nan")),
    *("", " ", "0", "-1", "1e999", "\0", "\ud83d", "é" * 301, "x" * 5000, "a:b", "'; --", "²"),
    *("0001-01-01T00:00:00Z", "9999-12-31T23:59:59-23:59", "2099-12-31T23:59:59Z", "2000-01-01"),
    *([], {}, [None], [[]], [{}], {"": {}}, {"type": []}),
]


def mutated_value(value, random):
    if isinstance(value, dict | list) and value and random.random() < 0.9:
        key = random.choice(list(value) if isinstance(value, dict) else range(len(value)))
        if random.random() < 0.15:
            del value[key]
        else:
            value[key] = mutated_value(value[key], random)
        return value
    return copy.deepcopy(random.choice(ODD_VALUES))


def mutated_bytes(line, random):
    at = random.randrange(len(line) + 1)
    insert = random.choice(
        [b"", b"", random.randbytes(2), b'"', b"\\", b";", b"[" * 300, b"9" * 30]
    )
    return line[:at] + insert + line[at + random.choice([0, 1, 8, len(line)]) :]


def mutated_line(line, random):
    if line.endswith(b"}") and random.random() < 0.8:
        try:
            return json.dumps(mutated_value(json.loads(line), random)).encode()
        except ValueError:
            pass
    return mutated_bytes(line, random)


def mutated_file(name, content, random):
    """Gives the content, and how many of its lines were changed."""
    if name.endswith((".binpb", ".parquet", ".db")):
        return mutated_bytes(content, random), 1
    lines = content.splitlines()
    chosen = random.sample(range(len(lines)), random.randint(1, len(lines)))
    for at in chosen:
        lines[at] = mutated_line(lines[at], random)
    return b"\n".join(lines) + b"\n", len(chosen)


def seeds():
    # Switchboard's bad lines are kept, and a table's shifted cell can be any text.
    cases = (
        case
        for cases in CASES.values()
        for name, case in cases.items()
        if "switchboard" not in name
    )
    files = {name.replace("tool-results/", ""): text for name, text in files_of(*cases).items()}
    # In a damaged store, one column can run on into the next.
    files["opencode.db"] = small_store().replace(SECRET.encode(), b"x" * len(SECRET))
    files = {
        n: t.replace(SECRET.encode(), b"x") if n.endswith(".csv") else t for n, t in files.items()
    }
    # A path that loses a slash has another last part, which is kept.
    files = {name: text.replace(f"/{SECRET}/".encode(), b"/x/") for name, text in files.items()}
    # A sentence in a name's field that is cut to a few words is a name.
    files = {name: text.replace(f"{SECRET} words".encode(), b"x y") for name, text in files.items()}
    return files | {"spans.binpb": as_protobuf(), "runs.parquet": as_parquet()}


def one_round(root, files, random, lines):
    memory, totals = Memory(root), Counter()
    while totals["mutated"] < lines:
        name = random.choice(list(files))
        content, changed = mutated_file(name, files[name], random)
        memory.write(f"{totals['files']}/{name.replace('/', '-')}", content)
        totals.update(mutated=changed, files=1)
    for read in memory.load():
        assert read.accepted >= 0, read
        totals.update(
            facts=read.accepted + read.duplicate, ignored=read.ignored, quarantined=read.quarantined
        )
    assert memory.build().broken_checks() == []
    for kind in ("run_facts", "calls", "spans", "pull_requests", "bills", "quarantine"):
        table = f"raw_{kind}"
        leaks = memory.rows(f"{table} as t where contains(t::varchar, '{SECRET}')")
        assert not leaks, leaks[0]
    for work in (
        work for file in discover(memory.settings.folder).files for work in split_into_work(file)
    ):
        for bundle in make_bundles(one for _, one, _ in read_work(work) if isinstance(one, Fact)):
            assert decode_bundle(as_lines([bundle])) == msgspec.convert(bundle, type(bundle))
    return totals


def fuzz(lines, seed, lines_a_round=20_000):
    files, random, totals = seeds(), Random(seed), Counter()
    while totals["mutated"] < lines:
        with tempfile.TemporaryDirectory() as root:
            totals += one_round(Path(root), files, random, min(lines, lines_a_round))
    return totals


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--gib", type=float, default=2, help="The cap on each process's data.")
    options = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_DATA, (int(options.gib * 1024**3),) * 2)
    counts = fuzz(options.lines, options.seed)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024**2
    print(", ".join(f"{count:,} {name}" for name, count in counts.items()), f"in {peak:.2f} GiB")
