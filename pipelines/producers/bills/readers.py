"""The reader of each bill format, by the format's name."""

from pipelines.producers import bill_formats
from pipelines.producers.bills import reports, tables

BILL_READERS = {
    **{adapter.name: reports.read_report for adapter in bill_formats.JSON_BILLS},
    bill_formats.ANTHROPIC_TABLE.name: tables.read_anthropic_table,
    bill_formats.OPENAI_TABLE.name: tables.read_openai_table,
    bill_formats.CURSOR_TABLE.name: tables.read_cursor_table,
}
