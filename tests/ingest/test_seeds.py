"""A seed that would be misread is refused."""

import pytest

from pipelines.core.errors import CloseoutError
from pipelines.core.folder import DataFolder
from pipelines.ingest.seeds import publish_seed


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Budgets,\n,\nteam,dollars\nweb,5\n", "line 3: column 2 has no name"),
        ("team;dollars;seats\nweb;900,25;1.200\n", "line 2: the point in 1.200"),
    ],
)
def test_a_seed_that_would_be_misread_is_refused(tmp_path, text, message):
    (path := tmp_path / "budgets.csv").write_text(text)

    with pytest.raises(CloseoutError, match=message):
        publish_seed(DataFolder(tmp_path), path, "budgets")
