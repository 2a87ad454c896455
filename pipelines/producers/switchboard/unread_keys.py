"""Keys of a model's usage that look like tokens or cost and are not read, such as `costUSD`."""

from functools import lru_cache

from pipelines.core.json import Json
from pipelines.producers.adapter import LIKE_USAGE
from pipelines.producers.switchboard.kept_values import ModelUsage


@lru_cache(1024)
def is_unread_usage(key: str) -> bool:
    return key not in ModelUsage.__struct_encode_fields__ and bool(LIKE_USAGE.match(key))


def unread_usage_keys(by_model: Json) -> list[str]:
    keys = {key for usage in by_model.values() if isinstance(usage, dict) for key in usage}
    return [f"usage.byModel.*.{key}" for key in keys if is_unread_usage(key)]
