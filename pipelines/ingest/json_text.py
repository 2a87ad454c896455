"""Parse JSON, repair common faults in it, and explain the faults that remain."""

import re
from array import array
from codecs import BOM_UTF8
from itertools import accumulate

import msgspec

from pipelines.ingest.errors import BadEventError

MAX_NESTING = 200
NOT_JSON = "the line is not valid JSON"
NOT_UTF8 = "the text is not UTF-8; save the file as UTF-8"

_OPENS_A_DOCUMENT = "the line opens JSON that spans lines; such a file must end in .json"
_TRAILING_DOCUMENT = f"{NOT_JSON}: more follows its end. A file of API pages must end in .json"
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_DEPTH_CHANGES = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_SURROGATE = re.compile(
    rb"(\\\\|\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2})"
    rb"|\\u[dD][89a-fA-F][0-9a-fA-F]{2}"
)
_STRING_OR_NOT_FINITE = re.compile(rb'("(?:[^"\\]++|\\.)*+"?)|NaN|Infinity')
# With the hook, 1e999 is a bad number in one field and not a bad line.
_decode_anything = msgspec.json.Decoder(float_hook=float).decode


def check_text(line: bytes) -> None:
    """Reject bad UTF-8 and deep nesting, which a typed decoder misses in the keys that it skips."""
    if not line.isascii():
        try:
            line.decode()
        except UnicodeDecodeError:
            raise BadEventError(NOT_UTF8) from None
    if _is_nested_too_deeply(line):
        raise BadEventError(f"the event is nested more than {MAX_NESTING} levels deep")


def parse_json(line: bytes) -> object:
    check_text(line)
    try:
        # Files that were joined end to end have byte-order marks in the middle.
        return _decode_anything(repair_json(line.removeprefix(BOM_UTF8)))
    except msgspec.DecodeError as error:
        if line.strip() in (b"[", b"{"):
            raise BadEventError(_OPENS_A_DOCUMENT) from None
        if "trailing characters" in str(error) and line.startswith((b"{", b"[")):
            raise BadEventError(_TRAILING_DOCUMENT) from None
        raise BadEventError(NOT_JSON, detail=str(error)) from None


def is_json(line: bytes) -> bool:
    try:
        parse_json(line)
    except BadEventError:
        return False
    return True


def repair_json(text: bytes) -> bytes:
    """Replace lone surrogates, NaN and Infinity, which JSON writers emit and msgspec rejects."""
    # JavaScript leaves a lone surrogate escape where it cuts a string.
    if b"\\u" in text:
        text = _SURROGATE.sub(lambda match: match[1] or rb"\ufffd", text)
    # Python writes NaN and Infinity. Rewritten as 1e999, each invalidates only its own field.
    if b"NaN" in text or b"Infinity" in text:
        text = _STRING_OR_NOT_FINITE.sub(lambda match: match[1] or b"1e999", text)
    return text


def _is_nested_too_deeply(text: bytes) -> bool:
    if len(text) - len(text.replace(b"{", b"").replace(b"[", b"")) <= MAX_NESTING:
        return False
    structure = text.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _NOT_STRUCTURE)
    outside_strings = b"".join(structure.replace(b'""', b"").split(b'"')[::2])
    return MAX_NESTING + 1 in accumulate(array("b", outside_strings.translate(_DEPTH_CHANGES)))
