"""`closeout push`: reads local files, and sends only their facts to a receiver."""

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
    token_advice="matches the token on the receiver's machine",
    settings_advice="that the URL is the dashboard's",
    headers={"Content-Type": "application/x-ndjson"},
    verb="push",
)


class _Response(msgspec.Struct):
    accepted: int
    changes: list[tuple[Change, int]] = []


class Pushed(msgspec.Struct):
    facts: int = 0
    changes: Counter[Change] = msgspec.field(default_factory=Counter)
    problems: list[str] = []


def push(url: str, files: Sequence[InputFile], edits: Edits | None) -> Pushed:
    """Send the files' facts and return the counts and problems. Pushing again changes nothing."""
    if not re.match(r"https?://", url):
        raise CloseoutError(
            "The first argument is the receiver's URL, such as https://closeout.example."
        )
    pushed, buffer = Pushed(), bytearray()
    with Client(SERVICE, re.sub(r"/v1(/\w+)?/?$", "", url), TIMING) as client:

        def send() -> None:
            answer = client.post("/v1/facts", bytes(buffer), _Response)
            pushed.facts += answer.accepted
            pushed.changes.update(dict(answer.changes))
            buffer.clear()

        for bundle in (
            b for file in files for b in make_bundles(_read_facts(file, pushed.problems), edits)
        ):
            buffer += as_lines([bundle])
            if len(buffer) >= REQUEST_BYTES:
                send()
        send()
    return pushed


def _read_facts(file: InputFile, problems: list[str]) -> Iterator[Fact]:
    """Yield a file's facts, appending a message to ``problems`` for each bad line."""
    prior_problems, has_facts, is_side_file = len(problems), False, False
    try:
        for work in split_into_work(file):
            is_side_file = work.format == SIDE_FILE.name
            for line, result, _ in read_work(work):
                if isinstance(result, SwitchboardLine):
                    problems.append(
                        f"{file.name}:{line}: Switchboard's events cannot be pushed, so the rest"
                        " of the file was not read. Load it with `closeout refresh`"
                    )
                    return
                if isinstance(result, BadEventError):
                    problems.append(f"{file.name}:{line}: {result.reason}")
                elif result:
                    has_facts = True
                    yield result
        # For example, the agent crashed before it wrote a result.
        if file.reading.is_named and not (has_facts or is_side_file or problems[prior_problems:]):
            problems.append(f"{file.name}: the file is empty, or has nothing that Closeout reads")
    except OSError as error:
        problems.append(f"{file.name}: {CANNOT_BE_READ}: {error.strerror}")
