"""Jinja's environment. The built-in templates are compiled once, and cached on disk."""

from contextlib import suppress
from functools import cache

from jinja2 import (
    BytecodeCache,
    ChoiceLoader,
    DictLoader,
    FileSystemBytecodeCache,
    FileSystemLoader,
    StrictUndefined,
    Template,
)
from jinja2.bccache import Bucket
from jinja2.sandbox import SandboxedEnvironment

from pipelines.core.fingerprints import digest_of
from pipelines.core.package import SQL_DIR

_TEXTS: dict[str, str] = {}


class _OptionalCache(FileSystemBytecodeCache):
    """On a full or read-only disk, a template is simply compiled each time."""

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            super().dump_bytecode(bucket)


def built_in_template(text: str) -> Template:
    _TEXTS[name := digest_of(text)] = text
    return environment().get_template(name)


@cache
def environment() -> SandboxedEnvironment:
    return SandboxedEnvironment(
        loader=ChoiceLoader([DictLoader(_TEXTS), FileSystemLoader(SQL_DIR / "macros")]),
        undefined=StrictUndefined,
        auto_reload=False,
        bytecode_cache=_disk_cache(),
    )


def _disk_cache() -> BytecodeCache | None:
    """Return a cache in a temporary folder that only this user can read, or None on failure."""
    with suppress(OSError, RuntimeError):
        return _OptionalCache(pattern="closeout-%s.cache")
    return None
