"""The type of a JSON object with undeclared keys. ``report.shapes`` declares the report's."""

from typing import Any

Json = dict[str, Any]
