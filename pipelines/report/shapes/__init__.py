"""The report's top-level TypedDict, which mypy and /openapi.json both read."""
