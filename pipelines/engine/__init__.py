"""The refresh: load, build, check and publish. It imports no Dagster, which wraps it."""
