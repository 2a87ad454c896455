"""What has to be done to JSON text before a parser sees it."""

import re
from array import array
from itertools import accumulate

from pipelines.runs.vocabulary import RUN_ID_PATTERN

MAX_NESTING = 200

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_AS_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_SURROGATE = re.compile(
    rb"(\\\\|\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2})"
    rb"|\\u[dD][89a-fA-F][0-9a-fA-F]{2}"
)
_RUN_ID = re.compile(rb'"(?:id|blob16)"\s*:\s*"\s*(%s)\s*"' % RUN_ID_PATTERN.encode())


def is_nested_too_deeply(text: bytes) -> bool:
    if text.count(b"{") + text.count(b"[") <= MAX_NESTING:
        return False
    structure = text.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _NOT_STRUCTURE)
    outside_strings = b"".join(structure.replace(b'""', b"").split(b'"')[::2])
    return MAX_NESTING + 1 in accumulate(array("b", outside_strings.translate(_AS_STEPS)))


def mend_half_emoji(text: bytes) -> bytes:
    """JavaScript leaves a lone surrogate escape where it cuts a string; msgspec refuses one."""
    return _SURROGATE.sub(lambda match: match[1] or rb"\ufffd", text)


def run_id_in(text: bytes) -> str | None:
    """The run id of text that may not parse, such as a half-written line."""
    match = _RUN_ID.search(text)
    return match[1].decode() if match else None
