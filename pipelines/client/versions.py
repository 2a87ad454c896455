"""What the push client is made of, its version, and which clients a server accepts."""

import hashlib
import json
import re
from functools import cache
from typing import Any

from pipelines.core.fingerprints import digest_of
from pipelines.core.package import PACKAGE_DIR, VERSION

# The name never changes, so a workflow that installs this file always gets the server's client.
WHEEL_NAME = "closeout_client-1-py3-none-any.whl"
WHEEL_PATH = f"/v1/client/{WHEEL_NAME}"
# Raise this when the facts of older clients would give wrong figures.
OLDEST_CLIENT = "0.1.0"

_SOURCES = (
    *("__init__.py", "__main__.py", "client/*.py", "core/*.py", "ingest/*.py", "producers/**/*.py"),
    *("sources/__init__.py", "sources/bearer.py"),
    *("warehouse/__init__.py", "warehouse/atomic_files.py", "warehouse/tables.py"),
)
_SERVER_ONLY = ("producers/bills/*", "producers/fact_tables.py", "producers/formats.py")


def client_sources() -> dict[str, bytes]:
    """Return the installed files that make up the client, by their path in a wheel."""
    paths = (path for pattern in _SOURCES for path in PACKAGE_DIR.glob(pattern))
    paths = (path for path in paths if not any(map(path.match, _SERVER_ONLY)))
    start = len(PACKAGE_DIR.parts) - 1
    return dict(sorted(("/".join(path.parts[start:]), path.read_bytes()) for path in paths))


@cache
def client_version() -> str:
    """Return the release and a digest of the client's source, such as `0.1.0+5d41402a`."""
    return f"{VERSION}+{hashlib.sha256(b''.join(client_sources().values())).hexdigest()[:8]}"


@cache
def facts_digest() -> str:
    """Return the number of fields that a push can send and a digest of their types."""
    import msgspec

    from pipelines.producers.bundles import Bundle

    def without_description(part: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in part.items() if key != "description"}

    schema = json.loads(json.dumps(msgspec.json.schema(Bundle)), object_hook=without_description)
    shapes = schema["$defs"].values()
    fields = sum(len(shape.get("properties") or shape.get("prefixItems", ())) for shape in shapes)
    return f"{fields}-{digest_of(json.dumps(schema, sort_keys=True))[:12]}"


def version_problem(version: str, digest: str) -> str | None:
    """Return why this server refuses a client, or None if the server can read the client's facts.

    Fields are only ever added, so an upgrade of the server does not shut out every laptop.
    """
    release, own_release = _numbers(version, "+"), _numbers(VERSION, "+")
    fields, own_fields = _numbers(digest, "-"), _numbers(facts_digest(), "-")
    is_older = release < own_release or fields < own_fields
    if release > own_release or not (is_older or digest == facts_digest()):
        age = "new"
    elif release < _numbers(OLDEST_CLIENT, "+") or len(fields) != 1:
        age = "old"
    else:
        return None
    return (
        f"The client is too {age} for this server, whose client is {client_version()}."
        f" Install that one with pipx or uvx, from this server's {WHEEL_PATH}"
    )


def _numbers(text: str, separator: str) -> list[int]:
    """Return the numbers before the separator."""
    return [int(number) for number in re.findall(r"[0-9]{1,9}", text.partition(separator)[0])]
