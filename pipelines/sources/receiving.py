"""Parses a request's body into bundles of facts. A bad body raises BadEventError."""

import gzip
import io
import re
import zlib
from collections.abc import Iterable
from itertools import islice

from pipelines.core.text import pluralize
from pipelines.ingest.compression import UNPACKING_ERRORS
from pipelines.ingest.discovery import ReadOptions
from pipelines.ingest.errors import BadEventError
from pipelines.ingest.files import MIB
from pipelines.ingest.json_text import parse_json
from pipelines.producers.adapter import FactOrError
from pipelines.producers.bundles import Bundle, decode_bundle, make_bundles
from pipelines.producers.facts import Fact
from pipelines.producers.otlp.logs import logs_in_json, logs_in_protobuf
from pipelines.producers.otlp.requests import OTLP_JSON, spans_in_json, spans_in_protobuf
from pipelines.producers.own.records import read_run
from pipelines.sources.spool import TooLargeError

MAX_BODY_BYTES = 20 * MIB
MAX_RUNS = 50_000
MAX_BAD_RECORDS = 50_000
# Real data has under half as many in 20 MiB. A body of `{},` has 14 million, and parses into 1 GB.
MAX_JSON_VALUES = 3_000_000
ENCODINGS = ("", "identity", "gzip", "deflate")
TOO_LARGE = "The body is over the limit of 20 MiB, unpacked. Send less at once."
_LOG_KEYS = frozenset({"resourceLogs", "resource_logs"})
_LINE = re.compile(rb"\S[^\r\n]*")

# The bundles to store, and why any spans or logs among them were rejected.
Received = tuple[list[Bundle], list[BadEventError]]


def decompress_body(body: bytes, encoding: str) -> bytes:
    try:
        if encoding == "gzip":
            body = gzip.GzipFile(fileobj=io.BytesIO(body)).read(MAX_BODY_BYTES + 1)
        elif encoding == "deflate":
            stream = zlib.decompressobj()
            body = stream.decompress(body, MAX_BODY_BYTES + 1)
            if not stream.eof and len(body) <= MAX_BODY_BYTES:
                raise EOFError
    except UNPACKING_ERRORS:
        raise BadEventError(f"the {encoding} data is cut off or damaged") from None
    if len(body) > MAX_BODY_BYTES:
        raise TooLargeError(TOO_LARGE)
    return body


def parse_protobuf_traces(body: bytes) -> Received:
    return _bundle_records(spans_in_protobuf(body))


def parse_json_traces(body: bytes) -> Received:
    _refuse_too_many_values(body)
    request = parse_json(body)
    if not isinstance(request, dict) or (request and not OTLP_JSON.recognises(request)):
        raise BadEventError("the body has no resourceSpans")
    return _bundle_records(spans_in_json(request))


def parse_protobuf_logs(body: bytes) -> Received:
    return _bundle_records(logs_in_protobuf(body))


def parse_json_logs(body: bytes) -> Received:
    _refuse_too_many_values(body)
    request = parse_json(body)
    if not isinstance(request, dict) or (request and _LOG_KEYS.isdisjoint(request)):
        raise BadEventError("the body has no resourceLogs")
    return _bundle_records(logs_in_json(request))


def _bundle_records(results: Iterable[FactOrError]) -> Received:
    """Separate good records from bad. Raise only if all are bad, as exporters do not retry."""
    good: list[Fact] = []
    bad: list[BadEventError] = []
    for result in results:
        if not isinstance(result, BadEventError):
            good.append(result)
        elif len(bad) < MAX_BAD_RECORDS:
            bad.append(result)
        else:
            raise TooLargeError(f"Over {MAX_BAD_RECORDS:,} spans or logs are bad: {bad[0].reason}.")
    if bad and not good:
        raise bad[0]
    return list(make_bundles(good)), bad


def _refuse_too_many_values(body: bytes) -> None:
    """Refuse a body that is too costly to parse, estimating its size from the punctuation."""
    if sum(map(body.count, (b"{", b"[", b","))) > MAX_JSON_VALUES:
        raise TooLargeError(f"The body has over {MAX_JSON_VALUES:,} values. Send less at once.")


def _lines(body: bytes) -> list[bytes]:
    """Return the non-blank lines, up to the limit."""
    lines = [line[0] for line in islice(_LINE.finditer(body), MAX_RUNS + 1)]
    if len(lines) > MAX_RUNS:
        raise TooLargeError(f"Send {pluralize(MAX_RUNS, 'line')} at most.")
    return lines


def parse_runs(body: bytes) -> Received:
    """Parse runs from an object, an array or JSON Lines. One bad run fails the whole body."""
    _refuse_too_many_values(body)
    try:
        parsed = parse_json(body)
    except BadEventError:
        if body.lstrip().startswith(b"["):  # A broken array, which has no run on any line.
            raise
        parsed = [parse_json(line) for line in _lines(body)]
    if isinstance(parsed, dict) and parsed.keys() == {"runs"}:
        parsed = parsed["runs"]
    records = parsed if isinstance(parsed, list) else [parsed]
    if len(records) > MAX_RUNS:
        raise TooLargeError(f"Send {pluralize(MAX_RUNS, 'run')} at most.")
    if not body.strip():
        raise BadEventError("the body is empty")
    closes: list[Fact] = []
    for position, record in enumerate(records, 1):
        try:
            closes += read_run(record, ReadOptions())
        except BadEventError as problem:
            raise BadEventError(f"run {position}: {problem.reason}") from None
    return list(make_bundles(closes)), []


def parse_facts(body: bytes) -> Received:
    """Parse the bundles that `closeout push` sends."""
    _refuse_too_many_values(body)
    bundles = [decode_bundle(line) for line in _lines(body)]
    if None in bundles:
        raise BadEventError("a line is not a bundle of facts from `closeout push`")
    return list(filter(None, bundles)), []
