"""SQL fragments that exclude the events of unloaded files."""

from pipelines.models.sql_files import macro_sql


def still_loaded(table: str, condition: str = "true") -> str:
    """Return a subquery of the table's loaded events, with their load order as ``arrival``."""
    return f"(select * from {macro_sql('events', 'still_loaded', table)} where {condition})"


def without_unloaded(table: str) -> str:
    """Return a join that drops the table's rows that came from an unloaded file."""
    return macro_sql("events", "without_unloaded", table)
