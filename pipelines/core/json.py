"""A JSON object whose keys are not declared. The report's are, in ``report.shapes``."""

from typing import Any

Json = dict[str, Any]
