"""The shape of what the report, the pages and the API pass around."""

from typing import Any

Json = dict[str, Any]
