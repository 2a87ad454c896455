"""Reads GitHub workflow runs and pull requests from the API, webhooks or `gh ... list --json`."""

import re
from collections.abc import Iterator
from typing import Annotated

from msgspec import Meta, Struct

from pipelines.core.json import Json
from pipelines.ingest.discovery import ReadOptions
from pipelines.ingest.errors import BadEventError
from pipelines.producers.adapter import (
    Adapter,
    FactOrError,
    attempt_id,
    branch_name,
    convert_to_struct,
    error_code,
    parse_time_ms,
    require_value,
)
from pipelines.producers.facts import Close, Count, Listing, Number, Outcome, PullRequest, ShortText

PRODUCER = "github"
WORKFLOW_FILE_ENDING = re.compile(r"\.ya?ml$")

_OUTCOMES: dict[str, Outcome] = {
    "success": "success",
    "neutral": "success",
    "failure": "failure",
    "timed_out": "timeout",
    "cancelled": "cancellation",
}
_UNKNOWN_FORK = "(a fork)"
_NEVER_RAN = ("skipped", "action_required")
# The API's name for each key that `gh` names differently.
_GH_KEYS = {
    "databaseId": "id",
    "attempt": "run_attempt",
    "displayTitle": "display_title",
    "startedAt": "run_started_at",
    "createdAt": "created_at",
    "updatedAt": "updated_at",
    "closedAt": "closed_at",
    "mergedAt": "merged_at",
    "author": "user",
}
_GH_RUN_KEYS = ("databaseId", "attempt", "status", "conclusion", "startedAt", "updatedAt")
_GH_PULL_KEYS = ("number", "url", "updatedAt", "mergedAt")
_REPOSITORY = re.compile(r"/([\w.-]{1,100}/[\w.-]{1,100})/(?:pulls?|actions/runs)/[0-9]", re.ASCII)
_NOT_A_LETTER = re.compile(r"[\W_]")
_REVERTS = re.compile(r"\bReverts ([\w.-]{1,100}/[\w.-]{1,100})#([1-9][0-9]{0,9})\b", re.ASCII)
_REVERT_BRANCH = re.compile(r"revert-([1-9][0-9]{0,9})-")
_REVERTS_COMMIT = re.compile(r"This reverts commit ([0-9a-f]{7,40})\b")


class _Person(Struct):
    login: Annotated[str, Meta(max_length=100)] | None = None


class _Named(Struct):
    name: ShortText | None = None


class _Repository(Struct):
    full_name: ShortText | None = None
    default_branch: ShortText | None = None


class _Ref(Struct):
    ref: ShortText | None = None
    sha: ShortText | None = None
    label: str | None = None  # `owner:branch`.
    repo: _Repository | None = None  # Null once a fork is deleted.


class _GhHead(Struct, rename="camel"):
    """What `gh` says about the repository of a head branch."""

    is_cross_repository: bool | None = None
    head_repository_owner: _Person | None = None
    head_repository: _Named | None = None


class _PullNumber(Struct):
    number: Number


class _Run(Struct):
    id: Annotated[int, Meta(ge=1, le=2**63 - 1)]
    status: str | None = None
    conclusion: str | None = None
    name: str | None = None
    display_title: str | None = None
    path: ShortText | None = None
    run_attempt: Number | None = None
    created_at: str | None = None
    run_started_at: str | None = None
    updated_at: str | None = None
    actor: _Person | None = None
    triggering_actor: _Person | None = None
    repository: _Repository | None = None
    head_repository: _Repository | None = None
    head_branch: str | None = None
    pull_requests: list[_PullNumber] | None = None
    url: str | None = None

    @property
    def repository_name(self) -> str | None:
        return (self.repository and self.repository.full_name) or _repository_in(self.url)


class _Page(Struct):
    total_count: Count | None = None


class _Pull(Struct):
    number: Number
    url: str | None = None
    title: str | None = None
    body: str | None = None
    user: _Person | None = None
    created_at: str | None = None
    updated_at: str | None = None
    closed_at: str | None = None
    merged_at: str | None = None
    merge_commit_sha: ShortText | None = None
    head: _Ref | None = None
    base: _Ref | None = None


def _is_run(record: Json) -> bool:
    is_from_gh = any(key in record for key in ("databaseId", "workflowName"))
    is_from_api = "conclusion" in record and ("workflow_id" in record or "run_attempt" in record)
    # A job has its run's attempt and a conclusion too.
    return "outcome" not in record and "run_id" not in record and (is_from_gh or is_from_api)


def _recognises_runs(record: Json) -> bool:
    is_wrapped = isinstance(record.get("workflow_run"), dict)
    return is_wrapped or isinstance(record.get("workflow_runs"), list) or _is_run(record)


def read_runs(record: Json, _reading: ReadOptions | None = None) -> Iterator[FactOrError]:
    """Yield a close for each completed workflow run, and a Listing if the record is a page."""
    items = record.get("workflow_runs")
    runs = []
    for item in items if isinstance(items, list) else [record.get("workflow_run") or record]:
        try:
            runs.append(_parse_run(item, record.get("workflow")))
        except BadEventError as problem:
            yield problem
    names = {run.path: run.name for run in runs if run.path and not _name_may_be_title(run)}
    for run in runs:
        try:
            if require_value(run.status, "status").lower() == "completed":
                name = _workflow_name(run, names) if _name_may_be_title(run) else run.name
                yield from _close_of(run, convert_to_struct({"name": name}, _Named).name)
        except BadEventError as problem:
            yield problem
    if runs and (total := convert_to_struct(record, _Page).total_count):
        repository = (runs[0].repository_name or "").lower() or None
        yield Listing(repository, total, tuple(f"{PRODUCER}:{run.id}" for run in runs))


def _parse_run(item: object, workflow: object) -> _Run:
    """Parse a workflow run from the API or `gh`, using the name of ``workflow`` if there is one."""
    if isinstance(item, dict) and "id" not in item:
        item = _from_gh(item, _GH_RUN_KEYS)
        if "workflowName" in item or "displayTitle" not in item:
            workflow = {"name": item.get("workflowName") or None}
    run = convert_to_struct(item, _Run)
    if isinstance(workflow, dict):
        run.name, run.display_title = convert_to_struct(workflow, _Named).name, None
    return run


def _name_may_be_title(run: _Run) -> bool:
    """Whether the run's name may be its title, which is free text, and not its workflow's name.

    The two are equal when a workflow sets run-name, and also for a manual or scheduled run.
    """
    return run.display_title is not None and run.name == run.display_title


def _workflow_name(run: _Run, names_by_path: dict[str, str | None]) -> str | None:
    """Return the workflow's name from another of its runs, or from its file name."""
    file_name = (run.path or "").partition("@")[0].rpartition("/")[2]
    stem = WORKFLOW_FILE_ENDING.sub("", file_name)
    in_name, in_stem = (_NOT_A_LETTER.sub("", text).lower() for text in (run.name or "", stem))
    if stem and in_name == in_stem:
        return run.name  # Safe to store, since it only repeats the file name.
    return names_by_path.get(run.path or "") or stem or None


def _close_of(run: _Run, agent: str | None) -> Iterator[Close]:
    """Yield a completed run's close, or nothing if the run was skipped or awaits approval."""
    conclusion = require_value(run.conclusion, "conclusion").lower()
    if conclusion in _NEVER_RAN:
        return
    numbers = [pull.number for pull in run.pull_requests or ()]
    is_first = (run.run_attempt or 1) == 1  # Later attempts keep the first one's `created_at`.
    # A fork's branch is not the repository's branch of the same name.
    is_own_branch = run.head_repository and run.head_repository.full_name == run.repository_name
    yield Close(
        PRODUCER,
        attempt_id(PRODUCER, str(run.id), run.run_attempt),
        is_final=True,
        outcome=_OUTCOMES.get(conclusion, "error"),
        error_type=None if conclusion in _OUTCOMES else error_code(conclusion),
        requested_at=parse_time_ms(run.created_at, "created_at") if is_first else None,
        started_at=parse_time_ms(run.run_started_at or run.created_at, "run_started_at"),
        seen_at=require_value(parse_time_ms(run.updated_at, "updated_at"), "updated_at"),
        attempt=run.run_attempt,
        default_agent=agent,
        repository=run.repository_name,
        branch=branch_name(run.head_branch) if is_own_branch else None,
        pull_request=numbers[0] if len(numbers) == 1 else None,
        requester=_person_id(run.triggering_actor or run.actor),
    )


def _recognises_pulls(record: Json) -> bool:
    wrapped = record.get("pull_request")
    pull = wrapped if isinstance(wrapped, dict) and "number" in wrapped else record
    keys = ("merged_at", "mergedAt", "headRefName", "headRefOid", "baseRefName", "mergeCommit")
    is_pull = "/pull/" in str(pull.get("url")) or any(key in pull for key in keys)
    return is_pull and "number" in pull and "outcome" not in record


def read_pulls(record: Json, _reading: ReadOptions | None = None) -> Iterator[PullRequest]:
    wrapped = record.get("pull_request")
    item = wrapped if isinstance(wrapped, dict) else record
    if "updated_at" not in item:
        commit = item.get("mergeCommit")
        item = _from_gh(item, _GH_PULL_KEYS) | {
            "head": {"ref": item.get("headRefName"), "sha": item.get("headRefOid")},
            "base": {"ref": item.get("baseRefName")},
            "merge_commit_sha": commit.get("oid") if isinstance(commit, dict) else None,
        }
    pull = convert_to_struct(item, _Pull)
    repository = require_value(_repository_in(pull.url), "the repository in url")
    head, merged_at = pull.head or _Ref(), _parse_time(pull.merged_at, "merged_at")
    base = pull.base or _Ref()
    prose = f"{pull.title or ''}\n{pull.body or ''}"
    commit = _REVERTS_COMMIT.search(prose)
    yield PullRequest(
        repository,
        pull.number,
        require_value(parse_time_ms(pull.updated_at, "updated_at"), "updated_at"),
        _parse_time(pull.created_at, "created_at"),
        _parse_time(pull.closed_at, "closed_at") or merged_at,
        merged_at,
        _person_id(pull.user),
        base.ref,
        head.sha,
        pull.merge_commit_sha if merged_at else None,  # Until then it is a test merge.
        _reverted_number(repository, prose, head.ref or ""),
        commit[1] if commit else None,
        branch_name(head.ref),
        _fork(repository, head, convert_to_struct(item, _GhHead)),
        base.repo.default_branch if base.repo else None,
    )


def _fork(repository: str, head: _Ref, from_gh: _GhHead) -> str | None:
    """Return the fork that holds the head branch, or None if the repository itself holds it."""
    own_owner, own_name = repository.split("/")
    owner = (head.label or "").partition(":")[0][:100] or (
        from_gh.head_repository_owner and from_gh.head_repository_owner.login
    )
    name = (from_gh.head_repository and from_gh.head_repository.name) or own_name
    source = (head.repo and head.repo.full_name) or f"{owner or own_owner}/{name[:100]}"
    if source.lower() != repository.lower():
        return source.lower()
    return _UNKNOWN_FORK if from_gh.is_cross_repository else None


def _reverted_number(repository: str, prose: str, branch: str) -> int | None:
    """Return the number of the pull request that this text or branch name reverts, if any."""
    for target, number in _REVERTS.findall(prose):
        if target.lower() == repository.lower():
            return int(number)
    return int(match[1]) if (match := _REVERT_BRANCH.match(branch)) else None


def _from_gh(item: Json, required: tuple[str, ...]) -> Json:
    """Add the API's key names to a record from `gh`, after checking the required keys."""
    if missing := [key for key in required if key not in item]:
        raise BadEventError(f"add {','.join(missing)} to the fields of gh's --json")
    return item | {new: item[old] for old, new in _GH_KEYS.items() if item.get(old)}


def _parse_time(text: str | None, field: str) -> int | None:
    """Parse a time to epoch milliseconds. `gh` writes a missing time as the year 1."""
    return None if (text or "").startswith("0001-") else parse_time_ms(text, field)


def _person_id(person: _Person | None) -> str | None:
    return f"{PRODUCER}:{person.login}" if person and person.login else None


def _repository_in(url: str | None) -> str | None:
    return match[1] if (match := _REPOSITORY.search(url or "")) else None


WORKFLOW_RUNS = Adapter("GitHub workflow runs", _recognises_runs, read_runs)
PULL_REQUESTS = Adapter("GitHub pull requests", _recognises_pulls, read_pulls)
