"""Synthetic developers who use Claude Code on branches, and three reasons why last week cost more.

In the last seven days, the payments team moved to a more expensive model, one person's prompts
stopped hitting the cache, and one session ran all night. The weeks before are steady.
"""

from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from random import Random

from pipelines.core.json import Json
from pipelines.demo.pull_requests import pull_request, revert
from pipelines.demo.sessions import Lines
from pipelines.demo.synthetic import DAY_MS, HOUR_MS, MINUTE_MS, draw, hex_id, stamp, write_rows
from pipelines.producers.bundles import as_lines, make_bundles
from pipelines.producers.facts import Label, PushedValues

DAYS = 90
SONNET, OPUS = "claude-sonnet-4-6", "claude-opus-4-6"
TEAM_THAT_MOVED, PERSON_WITHOUT_CACHE, PERSON_WITH_LONG_SESSION = "payments", "omar", "jules"
_CHANGED_DAYS, _LONG_SESSION_DAYS_AGO = 7, 3
_DAYS_ON_A_BRANCH = 2
_FIRST_NUMBER = 200_000  # Above those of the reviewed pull requests.
_SYSTEM_PROMPT_TOKENS, _MAX_CONTEXT_TOKENS = 14_000, 900_000
# Branches take these in turn, so that every week has each of them.
_FATES = (
    *("merged", "closed", "merged", "merged", "reverted", "merged"),
    *("open", "merged", "abandoned", "merged", "merged"),
)
_TOPICS = ("retries", "export", "search", "rate-limits", "audit-log", "refunds", "sign-in")
_ENDINGS = {"end_turn": 91, "interrupted": 5, "rate_limit": 2, "server_error": 2}


@dataclass(frozen=True)
class Developer:
    id: str
    team: str
    project: str
    model: str = SONNET
    sessions_a_day: int = 2
    prompts_a_session: int = 6
    plan: str = ""
    hits_cache: bool = True


DEVELOPERS = (
    Developer("kim", "payments", "billing"),
    Developer("luis", "payments", "billing"),
    Developer("priya", "payments", "api", sessions_a_day=3),
    Developer("omar", "platform", "infra"),
    Developer("noor", "platform", "api", OPUS, plan="max"),
    Developer("jules", "growth", "web", OPUS, sessions_a_day=1),
    Developer("theo", "growth", "search", sessions_a_day=1, prompts_a_session=1, plan="max"),
)


def write_developers(inbox: Path, now_ms: int) -> list[Json]:
    """Write each developer's transcripts and pull requests. Return the lines that are metered."""
    random, numbers = Random(17), count(_FIRST_NUMBER)
    metered: list[Json] = []
    pulls: list[Json] = []
    pushed: list[PushedValues] = []
    for place, developer in enumerate(DEVELOPERS):
        repository, lines = f"acme/{developer.project}", []
        for turn, newest in enumerate(range(0, DAYS, _DAYS_ON_A_BRANCH)):
            key = f"{developer.project.upper()}-{50 - turn}"
            branch = f"{developer.id}/{key}-{random.choice(_TOPICS)}"
            days_ago = reversed(range(newest, newest + _DAYS_ON_A_BRANCH))
            work = [w for ago in days_ago for w in _day(random, developer, branch, now_ms, ago)]
            if (fate := _FATES[(turn + 2 * place) % len(_FATES)]) != "abandoned":
                opened, number = work[len(work) // 2][0], next(numbers)
                ended = None if fate == "open" else work[-1][0] + HOUR_MS
                pull = pull_request(random, repository, number, branch, opened, ended, now_ms)
                pulls.append(pull | {"merged_at": None} if fate == "closed" else pull)
                if ended and fate == "reverted":
                    pulls.append(revert(random, repository, next(numbers), number, ended, now_ms))
            lines += [line for at, line in work if at <= now_ms]
        write_rows(inbox / "claude-code" / f"{developer.id}.jsonl", lines)
        metered += [] if developer.plan else lines
        # A transcript names neither of these. `closeout push` sends them with each run.
        values = (Label("repository", repository), Label("requester", developer.id))
        prompts = (line for line in lines if "promptId" in line)
        pushed += (PushedValues(f"claude-code:{p['uuid']}", values, now_ms, ()) for p in prompts)
    (inbox / "claude-code" / "pushed.jsonl").write_bytes(as_lines(list(make_bundles(pushed))))
    opened_pulls = [pull for pull in pulls if pull["created_at"] <= stamp(now_ms)]
    write_rows(inbox / "github" / "developers-pull-requests.jsonl", opened_pulls)
    return metered


def _day(random: Random, developer: Developer, branch: str, now_ms: int, days_ago: int) -> Lines:
    """Yield a day's sessions, with the three planted changes."""
    midnight = (now_ms // DAY_MS - days_ago) * DAY_MS
    if days_ago < _CHANGED_DAYS and developer.team == TEAM_THAT_MOVED:
        developer = replace(developer, model=OPUS)
    if days_ago < _CHANGED_DAYS and developer.id == PERSON_WITHOUT_CACHE:
        developer = replace(developer, hits_cache=False)
    if days_ago == _LONG_SESSION_DAYS_AGO and developer.id == PERSON_WITH_LONG_SESSION:
        yield from _session(random, replace(developer, prompts_a_session=56), branch, midnight)
    for number in range(developer.sessions_a_day):
        start = midnight + (8 + 3 * number) * HOUR_MS + random.randrange(HOUR_MS)
        yield from _session(random, developer, branch, start)


def _session(random: Random, developer: Developer, branch: str, at_ms: int) -> Lines:
    shared = {
        "sessionId": hex_id(random),
        "cwd": f"/home/{developer.id}/{developer.project}",
        "gitBranch": branch,
        "version": "2.1.300",
    }

    def line(kind: str, message: Json, **fields: object) -> tuple[int, Json]:
        identity = {"type": kind, "uuid": hex_id(random), "timestamp": stamp(at_ms)}
        return at_ms, shared | identity | fields | {"message": message}

    context = cached = 0
    for prompt in range(developer.prompts_a_session):
        if prompt == 2:  # A break, which outlasts the cache's five minutes.
            at_ms, cached = at_ms + random.randint(10, 40) * MINUTE_MS, 0
        yield line("user", {"content": "Synthetic text."}, promptId=hex_id(random))
        ending = draw(random, _ENDINGS)
        last = "end_turn" if ending == "end_turn" else "tool_use"
        for stop in [*["tool_use"] * (2 + prompt % 2), last]:
            at_ms += random.randint(20_000, 100_000)
            if context > _MAX_CONTEXT_TOKENS:  # Compaction starts the context again.
                context = cached = 0
            context += random.randint(4_000, 11_000) if context else 30_000
            usage = {
                "input_tokens": random.randint(2, 40),
                "output_tokens": random.randint(2_000, 9_000),
                "cache_read_input_tokens": cached,
                "cache_creation_input_tokens": context - cached,
            }
            cached = context if developer.hits_cache else _SYSTEM_PROMPT_TOKENS
            answer = {"id": hex_id(random), "model": developer.model, "stop_reason": stop}
            yield line("assistant", answer | {"usage": usage})
        if ending == "interrupted":
            yield line("user", {"content": "[Request interrupted by user]"})
        elif ending != "end_turn":
            failure = {"id": hex_id(random), "model": "<synthetic>"}
            yield line("assistant", failure, isApiErrorMessage=True, error=ending)
        at_ms += random.randint(20_000, 150_000)
