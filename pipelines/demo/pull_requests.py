"""Synthetic pull requests for the synthetic reviews of three repositories, as GitHub lists them."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from random import Random

import msgspec

from pipelines.core.json import Json
from pipelines.demo.days import DAY_MS, HOUR_MS, MINUTE_MS
from pipelines.demo.sessions import hex_id, stamp
from pipelines.ingest.compression import open_unpacked

_REPOSITORIES = ("acme/billing", "acme/sdk", "acme/docs")
_DAYS = 45
_REVERTED = {"approve": 0.012, "request_changes": 0.09, None: 0.05}
_FIRST_OWN_NUMBER = 100_000  # Above those of the reviews.


def write_pull_requests(inbox: Path, now_ms: int, seed: int = 13) -> None:
    random, pulls = Random(seed), []
    numbers = iter(range(_FIRST_OWN_NUMBER, 2 * _FIRST_OWN_NUMBER))
    for (repository, number), reviews in _reviews(inbox).items():
        last = reviews[-1]
        opened = reviews[0]["receivedAt"] - random.randint(1, 9) * MINUTE_MS
        merged = last["finishedAt"] + random.randint(5 * MINUTE_MS, 6 * HOUR_MS)
        head = last["reviewHead"] if random.random() < 0.88 else hex_id(random, 12)
        made = [(number, head, last["verdict"]["verdict"])]
        made += [(next(numbers), hex_id(random, 12), None)] * (random.random() < 0.07)
        for own, commit, verdict in made:
            pulls.append(_pull(random, repository, own, opened, merged, commit))
            if random.random() < _REVERTED[verdict] * (3 if merged > now_ms - 7 * DAY_MS else 1):
                at = merged + random.randint(HOUR_MS, DAY_MS)
                revert = _pull(
                    random, repository, next(numbers), at - MINUTE_MS, at, hex_id(random, 12)
                )
                pulls.append(revert | {"body": f"Reverts {repository}#{own}"})
    past = [pull for pull in pulls if pull["merged_at"] <= stamp(now_ms)]
    (inbox / "github" / "pull-requests.jsonl").write_bytes(
        msgspec.json.Encoder().encode_lines(past)
    )


def _reviews(inbox: Path) -> dict[tuple[str, int], list[Json]]:
    reviews: dict[tuple[str, int], list[Json]] = defaultdict(list)
    for record in _records(inbox):
        if record["repo"] in _REPOSITORIES and record["agent"] == "review":
            reviews[record["repo"], record["targetPr"]].append(record)
    return {key: sorted(own, key=lambda r: r["startedAt"]) for key, own in reviews.items()}


def _records(inbox: Path) -> Iterator[Json]:
    for day in sorted(inbox.glob("*.jsonl*"))[-_DAYS:]:
        with open_unpacked(day) as lines:
            events = (msgspec.json.decode(line) for line in lines if b'"targetPr"' in line)
            yield from (event.get("record", event) for event in events)


def _pull(
    random: Random, repository: str, number: int, opened: int, merged: int, head: str
) -> Json:
    return {
        "url": f"https://github.example/repos/{repository}/pulls/{number}",
        "number": number,
        "state": "closed",
        "created_at": stamp(opened),
        **dict.fromkeys(("updated_at", "closed_at", "merged_at"), stamp(merged)),
        "merge_commit_sha": hex_id(random, 40),
        "head": {"ref": "change", "sha": head},
        "base": {"ref": "main"},
    }
