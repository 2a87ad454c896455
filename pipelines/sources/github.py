"""Pulls GitHub's pull requests and issues, and the runs of the workflows that are agents."""

from collections.abc import Iterator, Sequence
from urllib.parse import urlencode

import msgspec

from pipelines.core.errors import CloseoutError
from pipelines.core.json import Json
from pipelines.core.settings import GitHub
from pipelines.core.times import from_ms, iso, to_ms
from pipelines.ingest.errors import BadEventError
from pipelines.producers.adapter import convert_to_struct, parse_time_ms
from pipelines.producers.bundles import make_bundles
from pipelines.producers.facts import Fact, PullRequest
from pipelines.producers.github import read_pulls, read_runs
from pipelines.sources.client import Client, Service, Timing
from pipelines.sources.github_issues import PAGE_SIZE, IssuePull, page_queries, remove_stale_issues
from pipelines.sources.pull_files import PullFiles, fingerprint

DAY = 86_400
HISTORY = 90 * DAY
RERUN_WINDOW = 31 * DAY  # A run can be rerun for 30 days, and reruns are checked daily.
KEY_RETENTION = RERUN_WINDOW + DAY  # A list begins at midnight.
PULL_OVERLAP = 3_600  # Our clock is not GitHub's, and its lists lag.
MAX_RESULTS = 1_000
SERVICE = Service(
    title="GitHub",
    token_variable="CLOSEOUT_GITHUB_TOKEN",
    token_advice="holds a token that may read the repository's actions, pull requests and issues",
    settings_advice="repositories and api_url in [sources.github], and that the token can see them",
    headers={"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"},
    follows_redirects=True,  # For a repository that was renamed or transferred.
)


class Workflow(msgspec.Struct):
    id: int
    name: str
    path: str = ""

    def is_named(self, name: str) -> bool:
        return name.strip().lower() in (self.name.lower(), self.path.rpartition("/")[2].lower())


class Workflows(msgspec.Struct):
    workflows: list[Workflow]


class Runs(msgspec.Struct):
    total_count: int
    workflow_runs: list[Json]


class ListedRun(msgspec.Struct):
    id: int
    status: str | None = None
    run_attempt: int = 1


class Page(msgspec.Struct):
    """A page's ETag and size, kept so that paging can continue when the page is unchanged."""

    etag: str | None
    items: int
    total: int = 0


class Cursor(msgspec.Struct):
    """How far one list has been read."""

    until: int = 0  # Epoch seconds.
    written: dict[str, int] = {}  # Items that may be listed again, each with its time.
    rechecked_at: int = 0  # When all the runs that can be run again were last listed.
    pages: dict[str, Page] = {}  # The last pull's pages, by query string.


class Progress(msgspec.Struct):
    lists: dict[str, Cursor] = {}
    workflows: dict[str, tuple[str | None, list[Workflow]]] = {}  # Each page, with its ETag.


def pull_github(github: GitHub, files: PullFiles, timing: Timing) -> None:
    """Pull every configured repository. Failures are raised only after all have been tried."""
    failures: list[str] = []
    workflows: list[Workflow] = []
    remove_stale_issues(github, files)
    with Client(SERVICE, github.api_url, timing) as client:
        pull = _Pull(client, files, github.api_url)
        for repository in github.repositories:
            try:
                pull.pull_requests(repository)
                listed = list(pull.list_workflows(repository)) if github.workflows else []
                workflows += listed
                for workflow in listed:
                    if any(map(workflow.is_named, github.workflows)):
                        pull.pull_runs(repository, workflow)
                if github.issues and not files.folder.has_board:
                    IssuePull(client, github, repository).write(files)
            except CloseoutError as error:
                failures.append(f"{repository}: {error}")
            except BadEventError as problem:
                failures.append(f"{repository}: GitHub returned an item in which {problem.cause}.")
    if failures:
        others = f" {len(failures) - 1} more failed too." if failures[1:] else ""
        raise CloseoutError(failures[0] + others)
    if github.issues and files.folder.has_board:
        raise CloseoutError(
            "No issues were pulled, because this folder's tasks come from its board. Remove"
            " `issues` from [sources.github], and add issues with `closeout board import`."
        )
    if absent := [n for n in github.workflows if not any(w.is_named(n) for w in workflows)]:
        known = ", ".join(sorted({workflow.name for workflow in workflows})[:20]) or "none"
        raise CloseoutError(f"GitHub has no workflow {absent[0]!r}. Choose from: {known}.")


class _Pull:
    def __init__(self, client: Client, files: PullFiles, host: str) -> None:
        self._client, self._files, self._host = client, files, host
        self._now = to_ms(files.at) // 1000
        self._progress = files.progress(Progress) or Progress()

    def list_workflows(self, repository: str) -> Iterator[Workflow]:
        path, known = f"/repos/{repository}/actions/workflows", self._progress.workflows
        for page in page_queries():
            etag, workflows = known.get(key := f"{self._host}{path}?{urlencode(page)}", (None, []))
            listed, etag = self._client.get_if_changed(path, Workflows, etag, page)
            known[key] = etag, (workflows := listed.workflows if listed else workflows)
            yield from workflows
            if len(workflows) < PAGE_SIZE:
                return

    def pull_requests(self, repository: str) -> None:
        """Write the pull requests that were updated since the last pull."""
        path = f"/repos/{repository}/pulls"
        # The suffix lists the history once more: pulls under the bare path kept no head branches.
        cursor = self._cursor(f"{path}#branches", PULL_OVERLAP)
        since = cursor.until - PULL_OVERLAP
        updated: dict[str, PullRequest] = {}
        pages: dict[str, Page] = {}
        # Newest first, so that an update during the pull pushes nothing off a page unseen.
        for page in page_queries(state="all", sort="updated", direction="desc"):
            known = cursor.pages.get(key := urlencode(page), Page(None, 0))
            items, etag = self._client.get_if_changed(path, list[Json], known.etag, page)
            if page["page"] == 1:  # Any change moves its pull request to this page.
                pages[key] = Page(etag, len(items or ()))
            pulls = [pull for item in items or () for pull in read_pulls(item)]
            recent = [pull for pull in pulls if pull.updated_at >= since * 1000]
            updated |= {fingerprint(pull): pull for pull in recent}
            if len(recent) < PAGE_SIZE:
                break
        self._write([pull for item_key, pull in updated.items() if item_key not in cursor.written])
        cursor.written |= {item_key: pull.updated_at // 1000 for item_key, pull in updated.items()}
        cursor.pages = pages
        self._advance(cursor, self._now, PULL_OVERLAP)

    def pull_runs(self, repository: str, workflow: Workflow) -> None:
        """Write the workflow's completed attempts that no earlier pull wrote.

        GitHub lists runs only by creation time, so each day's first pull lists a month to find
        reruns. Other pulls go back only to yesterday.
        """
        path = f"/repos/{repository}/actions/workflows/{workflow.id}/runs"
        cursor = self._cursor(path, RERUN_WINDOW)
        is_recheck = cursor.rechecked_at // DAY != self._now // DAY
        since = cursor.until - (RERUN_WINDOW if is_recheck else DAY)
        pages: dict[str, Page] = {}
        # Whole days keep the query the same from hour to hour, as a conditional request needs.
        first, last = since // DAY * DAY, (self._now // DAY + 1) * DAY - 1
        for end, items in self._windows(path, first, last, cursor.pages, pages):
            until = min(end, self._now)
            facts: list[Fact] = []
            item_keys: dict[str, int] = {}
            try:
                for item in items:
                    created = (parse_time_ms(item.get("created_at"), "created_at") or 0) // 1000
                    for item_key, attempt in self._new_attempts(repository, item, cursor):
                        facts += _closes(attempt, workflow)
                        item_keys[item_key] = created or until
                since = until
            finally:  # Keep what was fetched before an error such as a rate limit.
                self._write(facts)
                cursor.written |= item_keys
                self._advance(cursor, since, KEY_RETENTION)
        # Save the ETags last, since an unchanged page is never read again.
        cursor.rechecked_at = self._now if is_recheck else cursor.rechecked_at
        cursor.pages = pages
        self._advance(cursor, since, KEY_RETENTION)

    def _windows(
        self, path: str, first: int, last: int, known: dict[str, Page], pages: dict[str, Page]
    ) -> Iterator[tuple[int, list[Json]]]:
        """Yield each window's end and runs, splitting the range to stay under GitHub's cap.

        ``known`` pages that are unchanged give no runs. Every page is added to ``pages``.
        """
        items: list[Json] = []
        seen = 0
        for query in page_queries(
            created=f"{iso(from_ms(first * 1000))}..{iso(from_ms(last * 1000))}"
        ):
            page = known.get(key := urlencode(query), Page(None, 0))
            listed, etag = self._client.get_if_changed(path, Runs, page.etag, query)
            if listed:
                page = Page(etag, len(listed.workflow_runs), listed.total_count)
                items += listed.workflow_runs
            pages[key] = page
            if page.total >= MAX_RESULTS and first < last:
                middle = (first + last) // 2
                yield from self._windows(path, first, middle, known, pages)
                yield from self._windows(path, middle + 1, last, known, pages)
                return
            if page.total > MAX_RESULTS:
                raise CloseoutError(
                    "Over 1,000 runs were created in one second; GitHub lists no more."
                )
            seen += page.items
            if seen >= page.total or not page.items:
                break
        yield last, items

    def _new_attempts(
        self, repository: str, item: Json, cursor: Cursor
    ) -> Iterator[tuple[str, Json]]:
        """Yield a run's unwritten attempts by key, fetching the earlier ones, which lists omit."""
        run = convert_to_struct(item, ListedRun)
        for number in range(1, run.run_attempt + 1):
            if (item_key := f"{run.id}#{number}") in cursor.written:
                continue
            if number < run.run_attempt:
                path = f"/repos/{repository}/actions/runs/{run.id}/attempts/{number}"
                yield item_key, self._client.get(path, Json)
            elif run.status == "completed":
                yield item_key, item

    def _cursor(self, path: str, overlap: int) -> Cursor:
        cursor = self._progress.lists.setdefault(self._host + path, Cursor())
        cursor.until = min(cursor.until, self._now) or self._now - HISTORY + overlap
        return cursor

    def _write(self, facts: Sequence[Fact]) -> None:
        self._files.write(list(make_bundles(facts)), len(facts))

    def _advance(self, cursor: Cursor, until: int, overlap: int) -> None:
        """Advance and save the cursor, dropping the items that cannot be listed again."""
        cursor.until = max(cursor.until, until)
        cursor.written = {m: at for m, at in cursor.written.items() if at >= cursor.until - overlap}
        self._files.save_progress(self._progress)


def _closes(attempt: Json, workflow: Workflow) -> Iterator[Fact]:
    for close in read_runs({"workflow_run": attempt, "workflow": {"name": workflow.name}}):
        if isinstance(close, BadEventError):
            raise close
        yield close
