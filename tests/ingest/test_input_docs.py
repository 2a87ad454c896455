import re
from pathlib import Path

from pipelines.core.vocabulary import VERDICTS, VOCABULARIES
from pipelines.producers.switchboard.points import REVIEW_POINT, RUN_POINT

MANUAL = (Path(__file__).parents[2] / "docs" / "reference" / "switchboard.md").read_text(
    encoding="utf-8"
)
NEVER_IN_AN_EVENT = {"state", "start_kind", "cost_basis"}


def test_the_manual_lists_every_value_that_an_event_can_hold():
    incoming = [words for name, words in VOCABULARIES.items() if name not in NEVER_IN_AN_EVENT]
    listed = set(re.findall(r"`([\w-]+)`", MANUAL))
    assert set(VERDICTS).union(*incoming) - listed == {"commented"}


def test_the_manual_gives_each_position_of_a_point():
    rows = re.findall(r"^\| \d+ \|(.*)\|$", MANUAL, re.MULTILINE)
    columns = zip(*(row.split("|") for row in rows), strict=True)
    documented = [tuple(re.findall(r"`(\w+)`", "".join(cells))) for cells in columns]
    assert documented == [
        RUN_POINT.blobs,
        RUN_POINT.doubles,
        REVIEW_POINT.blobs,
        REVIEW_POINT.doubles,
    ]
