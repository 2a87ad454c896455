"""The text of bad lines that are not JSON. It is never published, so it is read from the record."""

from collections.abc import Callable

import pyarrow as pa

from pipelines.core.errors import CloseoutError
from pipelines.core.folder import DataFolder
from pipelines.warehouse.access import connect_to_warehouse, has_warehouse
from pipelines.warehouse.frames import read_frame
from pipelines.warehouse.lock import writer_lock

_KEPT = """
    select digest, any_value(decode(content, 'replace')) as content
    from raw_quarantine
    where content is not null and digest in (select unnest(?::varchar[]))
    group by digest
"""


def kept_text(folder: DataFolder, digests: list[str], on_wait: Callable[[], None]) -> pa.Table:
    if not has_warehouse(folder):
        raise CloseoutError(f"{folder.warehouse} is missing")
    with writer_lock(folder, on_wait), connect_to_warehouse(folder, read_only=True) as warehouse:
        return read_frame(warehouse, _KEPT, digests).to_arrow()
