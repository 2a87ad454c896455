"""Keys of a model's usage that look like tokens or cost and are not read, such as `costUSD`."""

from functools import lru_cache

import msgspec

from pipelines.producers.adapter import LIKE_USAGE
from pipelines.producers.switchboard.shapes import ModelUsage

_READ = frozenset(ModelUsage.__struct_encode_fields__)


class _Usage(msgspec.Struct, rename="camel", gc=False):
    by_model: (
        dict[str, dict[str, msgspec.Raw] | str | float | bool | list[object] | None] | None
    ) = None


class _Record(msgspec.Struct, gc=False):
    usage: _Usage | None = None
    record: "_Record | None" = None


_decode = msgspec.json.Decoder(_Record).decode


@lru_cache(1024)
def is_unread_usage(key: str) -> bool:
    return key not in _READ and bool(LIKE_USAGE.match(key))


def unread_usage_keys(close: bytes) -> list[str]:
    outer = _decode(close)
    usage = (outer.record and outer.record.usage) or outer.usage
    models = (usage.by_model or {}).values() if usage else ()
    others = {key for keys in models if isinstance(keys, dict) for key in keys.keys() - _READ}
    return sorted(f"usage.byModel.*.{key}" for key in others if is_unread_usage(key))
