"""Reading files where they lie, and sending a receiver their facts alone."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import msgspec

from pipelines.core.errors import CloseoutError
from pipelines.core.run_values import Change, Edits
from pipelines.ingest.discovery import InputFile
from pipelines.ingest.errors import CANNOT_BE_READ, BadEventError
from pipelines.ingest.files import MIB
from pipelines.producers.bundles import as_lines, make_bundles
from pipelines.producers.facts import Fact
from pipelines.producers.reading import SwitchboardLine, read_work
from pipelines.producers.recognition import SIDE_FILE, split_into_work
from pipelines.sources.client import REAL_TIME, Client, Service

REQUEST_BYTES = 4 * MIB
TIMING = REAL_TIME._replace(timeout=120)
SERVICE = Service(
    title="The receiver",
    token_variable="CLOSEOUT_INGEST_TOKEN",
    token_advice="holds the same token as where the receiver runs",
    settings_advice="the URL, which is that of the dashboard",
    headers={"Content-Type": "application/x-ndjson"},
    verb="push",
)


class _Answer(msgspec.Struct):
    accepted: int
    changes: list[tuple[Change, int]] = []


class Pushed(msgspec.Struct):
    facts: int = 0
    changes: Counter[Change] = msgspec.field(default_factory=Counter)
    problems: list[str] = []


def push(url: str, files: Sequence[InputFile], edits: Edits | None) -> Pushed:
    """Send every good fact, and list the problems. Sending the files again changes nothing."""
    if not re.match(r"https?://", url):
        raise CloseoutError(
            "The first argument is the receiver's URL, such as https://closeout.example."
        )
    pushed, waiting = Pushed(), bytearray()
    with Client(SERVICE, re.sub(r"/v1(/\w+)?/?$", "", url), TIMING) as client:

        def send() -> None:
            answer = client.post("/v1/facts", bytes(waiting), _Answer)
            pushed.facts += answer.accepted
            pushed.changes.update(dict(answer.changes))
            waiting.clear()

        for bundle in (
            b for file in files for b in make_bundles(_facts(file, pushed.problems), edits)
        ):
            waiting += as_lines([bundle])
            if len(waiting) >= REQUEST_BYTES:
                send()
        send()
    return pushed


def _facts(file: InputFile, problems: list[str]) -> Iterator[Fact]:
    known_problems, has_facts, is_side_file = len(problems), False, False
    try:
        for work in split_into_work(file):
            is_side_file = work.format == SIDE_FILE.name
            for line, found, _ in read_work(work):
                if isinstance(found, SwitchboardLine):
                    problems.append(
                        f"{file.name}:{line}: Switchboard's events cannot be pushed, so the rest"
                        " of the file was not read. Load it with `closeout refresh`"
                    )
                    return
                if isinstance(found, BadEventError):
                    problems.append(f"{file.name}:{line}: {found.reason}")
                elif found:
                    has_facts = True
                    yield found
        # As when the agent crashed before it wrote a result.
        if file.reading.is_named and not (has_facts or is_side_file or problems[known_problems:]):
            problems.append(f"{file.name}: the file is empty, or has nothing that Closeout reads")
    except OSError as error:
        problems.append(f"{file.name}: {CANNOT_BE_READ}: {error.strerror}")
