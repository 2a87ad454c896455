"""A request's body as bundles of facts. A BadEventError says what is wrong with it."""

import gzip
import io
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field

from pipelines.core.text import counted
from pipelines.ingest.discovery import Reading
from pipelines.ingest.files import GZIP_ERRORS, MIB
from pipelines.ingest.json_text import parse_json
from pipelines.ingest.problems import BadEventError
from pipelines.producers.adapter import Found
from pipelines.producers.bundles import Bundle, bundled, decode_bundle
from pipelines.producers.facts import Fact
from pipelines.producers.otlp.requests import OTLP_JSON, spans_in_json, spans_in_protobuf
from pipelines.producers.own.records import read_run
from pipelines.sources.spool import TooLargeError

MAX_BODY_BYTES = 20 * MIB
MOST_RUNS = 50_000
ENCODINGS = ("", "identity", "gzip", "deflate")
TOO_LARGE = "The body is over the limit of 20 MiB, unpacked. Send less at once."


@dataclass(frozen=True)
class Received:
    bundles: list[Bundle]
    rejected: list[BadEventError] = field(default_factory=list)  # Spans, among good ones.

    @property
    def facts(self) -> int:
        return sum(len(bundle.facts) for bundle in self.bundles)


def unpacked(body: bytes, encoding: str) -> bytes:
    try:
        if encoding == "gzip":
            body = gzip.GzipFile(fileobj=io.BytesIO(body)).read(MAX_BODY_BYTES + 1)
        elif encoding == "deflate":
            stream = zlib.decompressobj()
            body = stream.decompress(body, MAX_BODY_BYTES + 1)
            if not stream.eof and len(body) <= MAX_BODY_BYTES:
                raise EOFError
    except GZIP_ERRORS:
        raise BadEventError(f"the {encoding} data is cut off or damaged") from None
    if len(body) > MAX_BODY_BYTES:
        raise TooLargeError(TOO_LARGE)
    return body


def protobuf_traces(body: bytes) -> Received:
    return _spans(spans_in_protobuf(body))


def json_traces(body: bytes) -> Received:
    request = parse_json(body)
    if not isinstance(request, dict) or (request and not OTLP_JSON.recognises(request)):
        raise BadEventError("the body has no resourceSpans")
    return _spans(spans_in_json(request))


def _spans(found: Iterable[Found]) -> Received:
    """An exporter never sends a refused batch again, so one bad span must not cost the others."""
    spans = list(found)
    bad = [one for one in spans if isinstance(one, BadEventError)]
    if bad and len(bad) == len(spans):
        raise bad[0]
    return Received(list(bundled(s for s in spans if not isinstance(s, BadEventError))), bad)


def runs(body: bytes) -> Received:
    """An object, an array, or an object on each line. One bad run refuses them all."""
    try:
        parsed = parse_json(body)
    except BadEventError:
        parsed = [parse_json(line) for line in body.splitlines() if line.strip()]
    if isinstance(parsed, dict) and parsed.keys() == {"runs"}:
        parsed = parsed["runs"]
    records = parsed if isinstance(parsed, list) else [parsed]
    if len(records) > MOST_RUNS:
        raise TooLargeError(f"Send {counted(MOST_RUNS, 'run')} at most.")
    if not body.strip():
        raise BadEventError("the body is empty")
    closes: list[Fact] = []
    for position, record in enumerate(records, 1):
        try:
            closes += read_run(record, Reading())
        except BadEventError as problem:
            raise BadEventError(f"run {position}: {problem.reason}") from None
    return Received(list(bundled(closes)))


def facts(body: bytes) -> Received:
    """What `closeout push` sends."""
    bundles = [decode_bundle(line) for line in body.splitlines() if line.strip()]
    if None in bundles:
        raise BadEventError("a line is no bundle of facts from `closeout push`")
    return Received(list(filter(None, bundles)))
