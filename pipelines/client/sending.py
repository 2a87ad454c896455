"""Reads the files that changed, and sends only their facts."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from pipelines.client.actions import OUTCOMES, current_job
from pipelines.client.state import SentFiles, client_folder
from pipelines.core.errors import CloseoutError
from pipelines.core.fingerprints import digest_of
from pipelines.core.folder import DataFolder
from pipelines.core.run_values import Change, Edits
from pipelines.core.settings import Settings
from pipelines.ingest.discovery import InputFile, check_named_paths, discover
from pipelines.ingest.errors import CANNOT_BE_READ, BadEventError
from pipelines.ingest.files import MIB
from pipelines.producers.adapter import branch_name
from pipelines.producers.bundles import as_lines, make_bundles
from pipelines.producers.checkouts import repository_of_run
from pipelines.producers.facts import Close, Fact, Review, Span
from pipelines.producers.github import PRODUCER as GITHUB
from pipelines.producers.input_files import find_named_files
from pipelines.producers.own.records import read_review
from pipelines.producers.reading import SwitchboardLine, read_work
from pipelines.producers.recognition import SIDE_FILE, split_into_work

REQUEST_BYTES = 4 * MIB


class Push:
    """One push, with its counts and problems. ``send`` posts a body and returns the answer."""

    def __init__(self, edits: Edits, job_status: str | None, review: str) -> None:
        self.facts = self.files = self.unchanged = 0
        self.changes: Counter[Change] = Counter()
        self.problems: list[str] = []
        self.has_unread_files = self.has_runs = False
        self._edits, self._job_status, self._job = edits, job_status, current_job()
        if job_status and not self._job:
            raise CloseoutError("--job-status works only in GitHub Actions.")
        self._review = self._parse_review(review)

    def named_files(self, paths: Sequence[str]) -> list[InputFile]:
        """Return the files under the paths that the user named, noting each unusable path."""
        usable, problems = [], []
        for path in paths:
            if self._job_status and not (path and Path(path).expanduser().exists()):
                continue  # The job ended before its agent wrote this file.
            try:
                if not path:
                    raise CloseoutError("A PATH is empty. Check the variable that it came from.")
                check_named_paths([Path(path)])
                usable.append(Path(path))
            except CloseoutError as error:
                problems.append(str(error))
        if not (usable or self._job_status):
            raise CloseoutError(problems[0])
        self.problems += problems
        return find_named_files(Settings(DataFolder.locate()), usable).files

    def send_files(
        self,
        files: Iterable[InputFile],
        sent: SentFiles,
        send: Callable[[bytes], Any],
        *,
        repeats_problems: bool,
    ) -> None:
        """Send the files that changed, and record each in ``sent`` once it is acknowledged."""
        buffer, buffered = bytearray(), dict[str, str]()
        edits_digest = digest_of(self._edits)[:8]

        def flush() -> None:
            answer = send(bytes(buffer)) if buffer else {}
            self.changes.update({tuple(change): n for change, n in answer.get("changes", ())})
            sent.files |= buffered
            buffer.clear()

        def add(facts: Iterable[Fact]) -> None:
            for bundle in make_bundles(map(self._with_context, facts), self._edits):
                buffer.extend(as_lines([bundle]))
                self.facts += len(bundle.facts)
                if len(buffer) >= REQUEST_BYTES:
                    flush()

        for file in files:
            signature = f"{file.signature}:{edits_digest}"
            is_forced = file.reading.is_named or self._review
            if sent.files.get(str(file.path)) == signature and not is_forced:
                self.unchanged += 1
                continue
            self.files += 1
            earlier = len(self.problems)
            add(self._with_review(self._read_facts(file)))
            problems = self.problems[earlier:]
            if any(CANNOT_BE_READ in problem for problem in problems):
                self.has_unread_files = True
            elif not (problems and repeats_problems):
                buffered[str(file.path)] = signature
        if self._job and self._job_status and not self.has_runs:
            add(self._with_review([self._job.close(self._job_status)]))
        flush()

    def _read_facts(self, file: InputFile) -> Iterator[Fact]:
        """Yield a file's facts, and note a problem for each bad line."""
        problems = self.problems
        earlier, has_facts, is_side_file = len(problems), False, False
        try:
            for work in split_into_work(file):
                is_side_file = work.format == SIDE_FILE.name
                for line, result, _ in read_work(work):
                    if isinstance(result, SwitchboardLine):
                        problems.append(
                            f"{file.name}:{line}: Switchboard's events cannot be pushed, so the"
                            " rest of the file was not read. Load it with `closeout refresh`"
                        )
                        return
                    if isinstance(result, BadEventError):
                        problems.append(f"{file.name}:{line}: {result.reason}")
                    elif result:
                        has_facts = True
                        yield result
        except OSError as error:
            problems.append(f"{file.name}: {CANNOT_BE_READ}: {error.strerror}")
        # For example, the agent crashed before it wrote a result. In a job, the attempt counts.
        is_explained = has_facts or is_side_file or problems[earlier:] or self._job_status
        if file.reading.is_named and not is_explained:
            problems.append(f"{file.name}: the file is empty, or has nothing that Closeout reads")

    def _with_context(self, fact: Fact) -> Fact:
        """Fill in what the CI job or the git checkout says about a run, unless `--set` says it."""
        self.has_runs |= isinstance(fact, Close | Span)
        if not isinstance(fact, Close):
            return fact
        job = self._job
        # A list of other workflow runs did not come from this job.
        if job and (fact.producer != GITHUB or fact.run_id == job.attempt_id):
            repository = job.repository
            fact.ci_attempt = None if fact.producer == GITHUB else job.attempt_id
            fact.attempt = fact.attempt or job.attempt
            if self._job_status and self._job_status != "success" and not fact.outcome:
                fact.outcome = OUTCOMES[self._job_status]  # The job stopped the agent midway.
            if "pullRequest" not in self._edits:
                fact.pull_request = fact.pull_request or job.pull_request
            if "branch" not in self._edits:
                fact.branch = fact.branch or branch_name(job.branch)
        else:
            repository = repository_of_run(fact)
        if "repository" not in self._edits:
            fact.repository = fact.repository or repository
        return fact

    def _parse_review(self, text: str) -> Review | None:
        """Return the review of `--review`. A bad review is a problem, but its run is still sent."""
        try:
            review = read_review(text)
            if text.strip() and not review:
                raise BadEventError("verdict is missing")
        except BadEventError as error:
            self.problems.append(f"--review: {error.reason}")
            return None
        if review and self._job and not review.head_revision:
            return review._replace(head_revision=self._job.head_revision)
        return review

    def _with_review(self, facts: Iterable[Fact]) -> Iterable[Fact]:
        """Put the review on one run only: the last run of the first file that has a run."""
        if self._review:
            facts = list(facts)
            if closes := [fact for fact in facts if isinstance(fact, Close)]:
                closes[-1].review, self._review = self._review, None
        return facts


def agents_files(paths: Sequence[Path]) -> list[InputFile]:
    """Return the sessions in the agents' folders. A table there is some tool's output."""
    files = discover(DataFolder(client_folder()), paths, with_inbox=False).files
    return [file for file in files if file.ending in (".jsonl", ".json", ".db")]
