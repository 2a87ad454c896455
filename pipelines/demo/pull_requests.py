"""Synthetic pull requests for the synthetic reviews of three repositories, as GitHub lists them."""

from collections import defaultdict
from itertools import count
from pathlib import Path
from random import Random

import msgspec

from pipelines.core.json import Json
from pipelines.demo.synthetic import DAY_MS, HOUR_MS, MINUTE_MS, hex_id, stamp, write_rows
from pipelines.ingest.compression import open_unpacked

_REPOSITORIES = ("acme/billing", "acme/sdk", "acme/docs")
_REVERT_RATES = {"approve": 0.012, "request_changes": 0.09, None: 0.05}
_FIRST_UNREVIEWED_NUMBER = 100_000  # Above those of the reviews.


def write_pull_requests(inbox: Path, reviews: list[Json], now_ms: int) -> None:
    random, numbers, pulls = Random(13), count(_FIRST_UNREVIEWED_NUMBER), []
    by_pull_request = defaultdict(list)
    for review in reviews:
        if review["repo"] in _REPOSITORIES:
            by_pull_request[review["repo"], review["targetPr"]].append(review)
    for (repo, reviewed_number), rounds in by_pull_request.items():
        rounds.sort(key=lambda review: review["startedAt"])
        opened = rounds[0]["receivedAt"] - random.randint(1, 9) * MINUTE_MS
        merged = rounds[-1]["finishedAt"] + random.randint(5 * MINUTE_MS, 6 * HOUR_MS)
        head = rounds[-1]["reviewHead"] if random.random() < 0.88 else hex_id(random, 12)
        merges = [(reviewed_number, head, rounds[-1]["verdict"]["verdict"])]
        merges += [(next(numbers), hex_id(random, 12), None)] * (random.random() < 0.07)
        for number, commit, verdict in merges:
            pulls.append(_pull_request(random, repo, number, opened, merged, commit))
            if random.random() < _REVERT_RATES[verdict] * (
                3 if merged > now_ms - 7 * DAY_MS else 1
            ):
                at = merged + random.randint(HOUR_MS, DAY_MS)
                revert = _pull_request(
                    random, repo, next(numbers), at - MINUTE_MS, at, hex_id(random, 12)
                )
                pulls.append(revert | {"body": f"Reverts {repo}#{number}"})
    past = [pull for pull in pulls if pull["merged_at"] <= stamp(now_ms)]
    write_rows(inbox / "github" / "pull-requests.jsonl", past)


def read_reviews(inbox: Path, days: int) -> list[Json]:
    """Read the pull request review records from the last ``days`` daily files."""
    events: list[Json] = []
    for day in sorted(inbox.glob("*.jsonl*"))[-days:]:
        with open_unpacked(day) as lines:
            events += (msgspec.json.decode(line) for line in lines if b'"targetPr"' in line)
    return [event.get("record", event) for event in events]


def _pull_request(
    random: Random, repo: str, number: int, opened: int, merged: int, head: str
) -> Json:
    return {
        "url": f"https://github.example/repos/{repo}/pulls/{number}",
        "number": number,
        "state": "closed",
        "created_at": stamp(opened),
        **dict.fromkeys(("updated_at", "closed_at", "merged_at"), stamp(merged)),
        "merge_commit_sha": hex_id(random, 40),
        "head": {"ref": "change", "sha": head},
        "base": {"ref": "main"},
    }
