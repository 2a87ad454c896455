"""The report and a run's story as TypedDicts. mypy and /openapi.json both read these."""
