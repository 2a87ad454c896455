"""Reading people.csv, as people save it."""

from datetime import date

import pytest

from pipelines.core.errors import CloseoutError
from pipelines.ingest.people_file import read_people, without_private_columns
from tests.support.folder import Folder


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "people.csv").write_bytes(text.encode(encoding))
        return Folder(tmp_path).settings

    return save


@pytest.mark.parametrize(
    "text",
    [
        "id,aliases,from,team,cost_centre\nkim,k@x.example;github:kim,2026-03-25,pay,7\n",
        '\ufeffID;Aliases;From;Team;Cost Center\r\nkim;"k@x.example; github:kim";25.03.2026;pay;7',
        "Staff\n\nsalary,id,aliases,from,team,costCentre,to\n"
        "9,kim ,K@x.example;GitHub:kim;,3/25/2026 0:00,pay,7",
    ],
)
def test_each_way_of_saving_gives_the_same_person(saved, text):
    (kim,) = read_people(saved(text))
    assert (kim.id, kim.aliases) == ("kim", ["github:kim", "k@x.example", "kim"])
    assert kim.periods[0].first == date(2026, 3, 25)
    assert kim.periods[0].labels == {"team": "pay", "cost_centre": "7"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,to,from\nkim,2026-03-01,\nKIM,,2026-03-01\n", "line 3: its days overlap .* line 2"),
        ("id,aliases\nkim,a\nlee,A\n", "line 3: an id or alias .* line 2"),
        ("id,aliases\nkim,lee\nlee,\n", "line 3: an id or alias .* line 2"),
        ("id,from\nkim,01/02/2026\n", "line 2: `from` could be 2026-01-02 or 2026-02-01"),
        ("id,to\nkim,soon\n", "line 2: `to` is not a day"),
        ("id,from,to\nkim,2026-02-01,2026-01-01\n", "line 2: `from` is after `to`"),
        ("id,team\n,pay\n", "line 2: `id` is empty"),
        ("id;aliases\nkim;a;b\n", "line 2: the row has more cells"),
        ("id\nForgotten\n", "line 2: `forgotten` cannot be"),
        ("email,team\nkim,pay\n", "needs a header with the column `id`"),
        ("", "needs a header"),
        ("id,team,Team\nkim,a,b\n", "more than one column `team`"),
    ],
)
def test_a_bad_file_names_the_line_and_no_person(saved, text, message):
    with pytest.raises(CloseoutError, match=message) as error:
        read_people(saved(text))
    assert "kim" not in str(error.value).lower()


@pytest.mark.parametrize(
    "text",
    [
        "id,team,salary\n7,pay,9\nTotal,,9\n",
        'id,team,salary\n7,pay,9\npay Total,,9\nSubtotal:,1 person,\nGRAND TOTAL,,"$9,000.00"\n',
        "office,id,team\nOslo,7,pay\nTotals,7,\n",
        "office,id,team\nOslo,7,pay\nTotal employees: 1",
        "id,team\n7,pay\n---\nExported on 3 May,\nConfidential - do not share\n",
    ],
)
def test_totals_and_notes_are_not_people(saved, text):
    assert [person.id for person in read_people(saved(text))] == ["7"]
    assert without_private_columns(saved(text)) == b"id,team\r\n7,pay\r\n"


def test_a_person_whose_row_says_total_is_kept(saved):
    text = "team,id\nTotal Rewards,7\nTotal,kim\n,total@x.example\npay,total\n"
    assert [p.id for p in read_people(saved(text))] == ["7", "kim", "total@x.example", "total"]


@pytest.mark.parametrize(
    "text", ["id,team\nkim,pay\nlee\n", "id,team\nKim Park,pay\nLee Roth,\n", "id\nkim\nLee Roth\n"]
)
def test_an_id_alone_on_its_line_is_a_person(saved, text):
    assert len(read_people(saved(text))) == 2


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_named(saved, encoding):
    with pytest.raises(CloseoutError, match="UTF-8"):
        read_people(saved("id,name\nkim,Zoë\n", encoding))


def test_another_column_is_kept_only_if_a_setting_names_it(saved, tmp_path):
    text = "id,salary,Job Level\nkim,90000,L4\n"
    assert without_private_columns(saved(text)) == b"id\r\nkim\r\n"
    Folder(tmp_path).configure('[people]\nlabels = ["job_level"]')
    assert read_people(saved(text))[0].periods[0].labels == {"job_level": "L4"}
