import tracemalloc

import pytest

from pipelines.ingest.discovery import stat_input_file
from pipelines.ingest.errors import BadEventError
from pipelines.ingest.files import MIB
from pipelines.producers.otlp.requests import _read_protobuf_file


@pytest.mark.parametrize("start", [b"\x0a", (200 * MIB).to_bytes(4)], ids=["bare", "prefixed"])
def test_a_short_file_reserves_little_memory_whatever_size_it_claims(folder, start):
    file = stat_input_file(folder.settings.folder, folder.write("cut.pb", start + b"\xff" * 9))

    tracemalloc.start()
    ((_, result),) = _read_protobuf_file(file)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert isinstance(result, BadEventError)
    assert peak < 4 * MIB
