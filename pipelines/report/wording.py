from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any

from pipelines.core.times import from_ms, parse_ms
from pipelines.warehouse.snapshots import STALE_AFTER


def stale_notices(freshness: Mapping[str, Any], now: datetime) -> dict[str, str]:
    """By the key of each time that is too long ago. Old data must not look like good health."""
    return {
        key: f"The {what} is over {STALE_AFTER // timedelta(hours=1)} hours old."
        for key, what in (("refreshedAt", "last refresh"), ("newestRunAt", "newest run"))
        if freshness[key] and now - from_ms(parse_ms(freshness[key])) > STALE_AFTER
    }
