"""Raw events that count."""

from pipelines.models.sql_files import macro_sql


def still_loaded(table: str, condition: str = "true") -> str:
    """A subquery: the table as if the unloaded files had never come, with each ``arrival``."""
    return f"(select * from {macro_sql('events', 'still_loaded', table)} where {condition})"


def without_unloaded(table: str) -> str:
    """A join that leaves out the table's rows that came by an unloaded file."""
    return macro_sql("events", "without_unloaded", table)
