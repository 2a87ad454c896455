"""Synthetic pull requests for the synthetic reviews, as GitHub lists them."""

from collections import defaultdict
from itertools import count
from pathlib import Path
from random import Random

import msgspec

from pipelines.core.json import Json
from pipelines.demo.synthetic import DAY_MS, HOUR_MS, MINUTE_MS, hex_id, stamp, write_rows
from pipelines.ingest.compression import open_unpacked

_NOT_LOADED = "acme/mobile"  # So that some spend cannot be placed.
_REVERT_RATES = {"approve": 0.012, "request_changes": 0.09, None: 0.05}
_FIRST_UNREVIEWED_NUMBER = 100_000  # Above those of the reviews.


def write_pull_requests(inbox: Path, reviews: list[Json], now_ms: int) -> None:
    random, numbers, pulls = Random(13), count(_FIRST_UNREVIEWED_NUMBER), []
    by_pull_request = defaultdict(list)
    for review in reviews:
        if review["repo"] != _NOT_LOADED:
            by_pull_request[review["repo"], review["targetPr"]].append(review)
    for (repo, reviewed_number), rounds in by_pull_request.items():
        rounds.sort(key=lambda review: review["startedAt"])
        opened = rounds[0]["receivedAt"] - random.randint(1, 9) * MINUTE_MS
        merged = rounds[-1]["finishedAt"] + random.randint(5 * MINUTE_MS, 6 * HOUR_MS)
        head = rounds[-1]["reviewHead"] if random.random() < 0.88 else hex_id(random, 12)
        merges = [(reviewed_number, head, rounds[-1]["verdict"]["verdict"])]
        merges += [(next(numbers), hex_id(random, 12), None)] * (random.random() < 0.07)
        for number, commit, verdict in merges:
            pull = pull_request(random, repo, number, f"change-{number}", opened, merged, now_ms)
            pull["head"]["sha"] = commit
            pulls.append(pull)
            if random.random() < _REVERT_RATES[verdict] * (
                3 if merged > now_ms - 7 * DAY_MS else 1
            ):
                pulls.append(revert(random, repo, next(numbers), number, merged, now_ms))
    past = [pull for pull in pulls if pull["created_at"] <= stamp(now_ms)]
    write_rows(inbox / "github" / "pull-requests.jsonl", past)


def read_reviews(inbox: Path, days: int) -> list[Json]:
    """Read the pull request review records from the last ``days`` daily files."""
    events: list[Json] = []
    for day in sorted(inbox.glob("*.jsonl*"))[-days:]:
        with open_unpacked(day) as lines:
            events += (msgspec.json.decode(line) for line in lines if b'"targetPr"' in line)
    return [event.get("record", event) for event in events]


def pull_request(
    random: Random, repo: str, number: int, branch: str, opened: int, merged: int | None, now: int
) -> Json:
    """Return a pull request's state at ``now``, which is open until it is merged."""
    merged_at = stamp(merged) if merged and merged <= now else None
    repository = {"full_name": repo, "default_branch": "main"}
    return {
        "url": f"https://github.example/repos/{repo}/pulls/{number}",
        "number": number,
        "state": "closed" if merged_at else "open",
        "created_at": stamp(opened),
        "updated_at": merged_at or stamp(opened),
        "closed_at": merged_at,
        "merged_at": merged_at,
        "merge_commit_sha": hex_id(random, 40),
        "head": {"ref": branch, "sha": hex_id(random, 12), "repo": repository},
        "base": {"ref": "main", "repo": repository},
    }


def revert(random: Random, repo: str, number: int, target: int, merged: int, now: int) -> Json:
    """Return a pull request that reverts ``target`` within a day of its merge."""
    at = merged + random.randint(HOUR_MS, DAY_MS)
    pull = pull_request(random, repo, number, f"undo-{target}", at - MINUTE_MS, at, now)
    return pull | {"body": f"Reverts {repo}#{target}"}
