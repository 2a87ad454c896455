"""Pulling pull requests, and the runs of the workflows that are agents, from GitHub."""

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
from pipelines.sources.pull_files import PullFiles, fingerprint

DAY = 86_400
HISTORY = 90 * DAY
RERUN_REACH = 31 * DAY  # A run can be run again for 30 days, and we look once a day.
MARKS_KEPT = RERUN_REACH + DAY  # A list begins at midnight.
PULL_OVERLAP = 3_600  # Our clock is not GitHub's, and its lists lag.
PAGE_SIZE = 100
MOST_RESULTS = 1_000
MOST_PAGES = 1_000
SERVICE = Service(
    title="GitHub",
    token_variable="CLOSEOUT_GITHUB_TOKEN",
    token_advice="holds a token that may read the repository's actions and pull requests",
    settings_advice="repositories and api_url in [sources.github], and that the token can see them",
    headers={"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"},
    follows_redirects=True,  # As for a repository that was renamed or transferred.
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


class Listed(msgspec.Struct):
    id: int
    status: str | None = None
    run_attempt: int = 1


class Page(msgspec.Struct):
    """What to remember of a page, to go on through its list when GitHub says it is unchanged."""

    etag: str | None
    items: int
    total: int = 0


class Cursor(msgspec.Struct):
    """How far one list has been read."""

    until: int = 0  # Epoch seconds.
    written: dict[str, int] = {}  # Items that may be listed again, each with its time.
    rechecked_at: int = 0  # When all the runs that can be run again were last listed.
    pages: dict[str, Page] = {}  # The last pull's, by their query.


class Progress(msgspec.Struct):
    lists: dict[str, Cursor] = {}
    workflows: dict[str, tuple[str | None, list[Workflow]]] = {}  # Each page, with its ETag.


def pull_github(github: GitHub, delivery: PullFiles, timing: Timing) -> None:
    """One repository's failure does not hold back the others."""
    failures: list[str] = []
    workflows: list[Workflow] = []
    with Client(SERVICE, github.api_url, timing) as client:
        pull = _Pull(client, delivery, github.api_url)
        for repository in github.repositories:
            try:
                pull.pull_requests(repository)
                workflows += (own := list(pull.workflows(repository)) if github.workflows else [])
                for workflow in own:
                    if any(map(workflow.is_named, github.workflows)):
                        pull.runs(repository, workflow)
            except CloseoutError as error:
                failures.append(f"{repository}: {error}")
            except BadEventError as problem:
                failures.append(f"{repository}: GitHub gave an item in which {problem.cause}.")
    if failures:
        others = f" {len(failures) - 1} more failed too." if failures[1:] else ""
        raise CloseoutError(failures[0] + others)
    if absent := [n for n in github.workflows if not any(one.is_named(n) for one in workflows)]:
        known = ", ".join(sorted({workflow.name for workflow in workflows})[:20]) or "none"
        raise CloseoutError(f"GitHub has no workflow {absent[0]!r} there. Those it has: {known}.")


class _Pull:
    def __init__(self, client: Client, delivery: PullFiles, host: str) -> None:
        self._client, self._delivery, self._host = client, delivery, host
        self._now = to_ms(delivery.at) // 1000
        self._progress = delivery.progress(Progress) or Progress()

    def workflows(self, repository: str) -> Iterator[Workflow]:
        path, known = f"/repos/{repository}/actions/workflows", self._progress.workflows
        for page in _pages():
            etag, workflows = known.get(key := f"{self._host}{path}?{urlencode(page)}", (None, []))
            listed, etag = self._client.get_if_changed(path, Workflows, etag, page)
            known[key] = etag, (workflows := listed.workflows if listed else workflows)
            yield from workflows
            if len(workflows) < PAGE_SIZE:
                return

    def pull_requests(self, repository: str) -> None:
        path = f"/repos/{repository}/pulls"
        cursor = self._cursor(path, PULL_OVERLAP)
        since = cursor.until - PULL_OVERLAP
        found: dict[str, PullRequest] = {}
        pages: dict[str, Page] = {}
        # Newest first, so that an update during the pull pushes nothing off a page unseen.
        for page in _pages(state="all", sort="updated", direction="desc"):
            known = cursor.pages.get(key := urlencode(page), Page(None, 0))
            items, etag = self._client.get_if_changed(path, list[Json], known.etag, page)
            if page["page"] == 1:  # Any change moves its pull request to this page.
                pages[key] = Page(etag, len(items or ()))
            pulls = [pull for item in items or () for pull in read_pulls(item)]
            recent = [pull for pull in pulls if pull.updated_at >= since * 1000]
            found |= {fingerprint(pull): pull for pull in recent}
            if len(recent) < PAGE_SIZE:
                break
        self._write([pull for mark, pull in found.items() if mark not in cursor.written])
        cursor.written |= {mark: pull.updated_at // 1000 for mark, pull in found.items()}
        cursor.pages = pages
        self._advance(cursor, self._now, PULL_OVERLAP)

    def runs(self, repository: str, workflow: Workflow) -> None:
        """GitHub lists runs by their creation alone, so finding reruns takes a long list.

        The first pull of each day asks for that one, and the others go back only to yesterday.
        """
        path = f"/repos/{repository}/actions/workflows/{workflow.id}/runs"
        cursor = self._cursor(path, RERUN_REACH)
        is_recheck = cursor.rechecked_at // DAY != self._now // DAY
        since = cursor.until - (RERUN_REACH if is_recheck else DAY)
        pages: dict[str, Page] = {}
        # Whole days keep the query the same from hour to hour, as a conditional request needs.
        first, last = since // DAY * DAY, (self._now // DAY + 1) * DAY - 1
        for end, items in self._windows(path, first, last, cursor.pages, pages):
            until = min(end, self._now)
            facts: list[Fact] = []
            marks: dict[str, int] = {}
            try:
                for item in items:
                    created = (parse_time_ms(item.get("created_at"), "created_at") or 0) // 1000
                    for mark, attempt in self._new_attempts(repository, item, cursor):
                        facts += _closes(attempt, workflow)
                        marks[mark] = created or until
                since = until
            finally:  # What was fetched before a rate limit is not asked for again.
                self._write(facts)
                cursor.written |= marks
                self._advance(cursor, since, MARKS_KEPT)
        # Only now, since a page that is unchanged will not be looked at again.
        cursor.rechecked_at = self._now if is_recheck else cursor.rechecked_at
        cursor.pages = pages
        self._advance(cursor, since, MARKS_KEPT)

    def _windows(
        self, path: str, first: int, last: int, known: dict[str, Page], pages: dict[str, Page]
    ) -> Iterator[tuple[int, list[Json]]]:
        """The runs created in these seconds, in windows that are under GitHub's cap.

        ``known`` pages that are unchanged give no runs. Every page is added to ``pages``.
        """
        items: list[Json] = []
        seen = 0
        for query in _pages(created=f"{iso(from_ms(first * 1000))}..{iso(from_ms(last * 1000))}"):
            page = known.get(key := urlencode(query), Page(None, 0))
            listed, etag = self._client.get_if_changed(path, Runs, page.etag, query)
            if listed:
                page = Page(etag, len(listed.workflow_runs), listed.total_count)
                items += listed.workflow_runs
            pages[key] = page
            if page.total >= MOST_RESULTS and first < last:
                middle = (first + last) // 2
                yield from self._windows(path, first, middle, known, pages)
                yield from self._windows(path, middle + 1, last, known, pages)
                return
            if page.total > MOST_RESULTS:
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
        """A list shows only a run's latest attempt."""
        run = convert_to_struct(item, Listed)
        for number in range(1, run.run_attempt + 1):
            if (mark := f"{run.id}#{number}") in cursor.written:
                continue
            if number < run.run_attempt:
                path = f"/repos/{repository}/actions/runs/{run.id}/attempts/{number}"
                yield mark, self._client.get(path, Json)
            elif run.status == "completed":
                yield mark, item

    def _cursor(self, path: str, overlap: int) -> Cursor:
        cursor = self._progress.lists.setdefault(self._host + path, Cursor())
        cursor.until = min(cursor.until, self._now) or self._now - HISTORY + overlap
        return cursor

    def _write(self, facts: Sequence[Fact]) -> None:
        self._delivery.write(list(make_bundles(facts)), len(facts))

    def _advance(self, cursor: Cursor, until: int, overlap: int) -> None:
        """Move the cursor on, drop the marks that cannot be listed again, and save it."""
        cursor.until = max(cursor.until, until)
        cursor.written = {m: at for m, at in cursor.written.items() if at >= cursor.until - overlap}
        self._delivery.save_progress(self._progress)


def _closes(attempt: Json, workflow: Workflow) -> Iterator[Fact]:
    for close in read_runs({"workflow_run": attempt, "workflow": {"name": workflow.name}}):
        if isinstance(close, BadEventError):
            raise close
        yield close


def _pages(**query: str) -> Iterator[Json]:
    yield from ({**query, "per_page": PAGE_SIZE, "page": n} for n in range(1, MOST_PAGES + 1))
    raise CloseoutError(f"GitHub gave over {MOST_PAGES:,} pages of one list.")
