"""The warehouse's format version."""

from pipelines.errors import CloseoutError
from pipelines.warehouse.builds import BUILD_LOG
from pipelines.warehouse.connection import Connection, scalar, table_names, transaction

FORMAT_VERSION = 1


def prepare_warehouse(connection: Connection) -> None:
    """Set up a new warehouse; refuse one that a later release wrote."""
    if "warehouse_format" not in table_names(connection):
        with transaction(connection):
            connection.execute(f"create table warehouse_format as select {FORMAT_VERSION} version")
            connection.execute(BUILD_LOG)
    version = scalar(connection, "select version from warehouse_format")
    if version > FORMAT_VERSION:
        raise CloseoutError(
            f"The warehouse has format {version}, and this release reads up to {FORMAT_VERSION}."
            " Upgrade Closeout."
        )
