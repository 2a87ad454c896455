import re
import shutil
from datetime import timedelta
from itertools import count
from pathlib import Path

import pytest

from pipelines.core.errors import CloseoutError
from pipelines.core.times import parse_ms, utc_now
from pipelines.ingest.unloading import set_unloaded
from pipelines.producers.facts import MAX_MEASURE
from pipelines.sites import sending
from pipelines.sites.client import open_clickhouse
from pipelines.sites.reading import open_sites
from pipelines.sites.sending import check_sent_totals, send
from pipelines.warehouse.connection import connect
from tests.support.command import closeout
from tests.support.events import DAY, T0, own_run, review_point, run_point
from tests.support.folder import Folder
from tests.support.server import client_on
from tests.support.sites import (
    assert_same,
    join,
    live_runs,
    refresh_and_send,
    report_of_sites,
    stored,
)

BEFORE = [("payments", month, None) for month in ("august", "october", "september")]
AFTER = sorted([*BEFORE, ("payments", "late", 2.0), ("payments", "new", 1.0)])


def with_two_months_changed(site):
    send(site.settings)
    late = own_run("late", at=T0 - 60 * DAY, dollars=2)
    site.write("more.jsonl", [late, own_run("new", dollars=1)])
    site.refresh()


def test_only_what_changed_is_sent_be_it_a_late_close_an_unload_or_a_price(site, engine):
    assert (send(site.settings).rows, live_runs(site)) == (9, BEFORE)
    assert send(site.settings).months == []

    late = site.write("late.jsonl", [own_run("late", at=T0 - 60 * DAY)])
    assert refresh_and_send(site).months == ["runs of 2026-08"]
    assert ("payments", "late", None) in live_runs(site)

    with site.opened() as connection:
        for path in (late, site.inbox / "september.jsonl"):
            set_unloaded(connection, site.settings.folder, path, unloaded=True)
    assert refresh_and_send(site).months == ["runs of 2026-08"]
    assert live_runs(site) == BEFORE[:2]

    join(site, engine, "payments", '[[prices."own"]]\nfrom = 2026-10-01\ninput = 3\noutput = 1')
    assert refresh_and_send(site).months == ["runs of 2026-10", "run_usage of 2026-10"]
    assert live_runs(site) == [BEFORE[0], ("payments", "october", 3.0)]
    assert check_sent_totals(site.settings) == []


def test_a_reader_keeps_its_rows_through_a_send_and_they_go_later(site):
    with_two_months_changed(site)
    with open_clickhouse(site.settings, may_write=True), open_sites(site.settings) as reader:
        send(site.settings)
        assert reader.execute("select count(*) from runs").fetchall() == [(3,)]

    assert (live_runs(site), stored(site, "select count() from runs")) == (AFTER, [(7,)])
    send(site.settings, utc_now() + sending.KEPT_FOR_READERS + timedelta(seconds=1))
    assert (live_runs(site), stored(site, "select count() from runs")) == (AFTER, [(5,)])


def test_forget_leaves_the_id_in_no_row_there(site):
    send(site.settings)

    done = closeout("forget", "--requester", "august", "--dir", site.root)

    assert (done.code, "each of which must forget it too" in done.out) == (0, True), done.err
    requesters = stored(site, "select requester from runs order by requester")
    assert requesters == [("forgotten",), ("october",), ("september",)]


class Cut(BaseException):
    pass


def test_a_send_that_is_cut_after_any_write_shows_old_rows_or_new(site, engine, monkeypatch):
    """Each try starts from what the one before left, and gets one write further."""
    with_two_months_changed(site)
    insert, seen = sending._Sender._insert, []
    for allowed in count(1):
        writes = count(1)

        def write_and_stop(*arguments, writes=writes, allowed=allowed):
            insert(*arguments)
            if next(writes) == allowed:
                raise Cut

        monkeypatch.setattr(sending._Sender, "_insert", write_and_stop)
        try:
            send(site.settings, utc_now() + timedelta(days=allowed))
            break
        except Cut:
            seen.append(live_runs(site))

    assert seen == [BEFORE] * 4 + [AFTER]
    assert (live_runs(site), stored(site, "select count() from runs")) == (AFTER, [(5,)])


def test_rows_that_arrive_twice_or_change_unseen_stop_the_pointer(site, monkeypatch):
    with_two_months_changed(site)
    insert = sending._Sender._insert
    with monkeypatch.context() as patched:
        patched.setattr(sending._Sender, "_insert", lambda *a: (insert(*a), insert(*a)))
        assert "runs of 2026-08 arrived as [4," in send(site.settings).disagreements[0]
    assert (live_runs(site), stored(site, "select count() from runs")) == (BEFORE, [(3,)])

    send(site.settings)
    with connect(site.settings.folder.snapshot("reviews")) as snapshot:
        snapshot.execute("update runs set weight = 2 where requester = 'august'")
    assert "runs adds up to [5, 5," in send(site.settings).disagreements[0]
    assert check_sent_totals(site.settings)


def test_lost_rows_are_an_error_not_a_smaller_figure_and_are_sent_again(site):
    send(site.settings)
    ((lost,),) = stored(site, "select slice from runs where requester = 'august'")
    with open_clickhouse(site.settings, may_write=True) as client:
        client.command(f"alter table runs drop partition ('payments', {lost})")

    with pytest.raises(CloseoutError, match="does not have runs of 2026-08 as payments sent it"):
        live_runs(site)
    assert check_sent_totals(site.settings) == ["runs of 2026-08 has 0 of its 1 rows."]
    assert (send(site.settings).months, live_runs(site)) == (["runs of 2026-08"], BEFORE)


def test_a_site_has_one_folder_and_a_folder_one_site(site, engine, tmp_path):
    send(site.settings)
    copy = Folder(shutil.copytree(site.root, tmp_path / "copy"))
    send(site.settings)
    with pytest.raises(CloseoutError, match="payments is sent by another data folder"):
        send(copy.settings)

    assert closeout("sites", "take-over", "--dir", copy.root).code == 0
    send(copy.settings)
    with pytest.raises(CloseoutError, match="another data folder"):
        send(site.settings)

    with pytest.raises(CloseoutError, match="would count twice"):
        send(join(copy, engine, "renamed").settings)
    closeout("sites", "remove", "paymnets", "--dir", copy.root).assert_refused("no site")
    assert closeout("sites", "remove", "payments", "--dir", copy.root).code == 0
    send(copy.settings)
    listed = closeout("sites", "list", "--json", "--dir", site.root).json
    assert [(one["site"], one["rows"]) for one in listed] == [("renamed", 3)]
    assert stored(site, "select count() from runs") == [(3,)]


def test_the_reading_connection_cannot_write(site):
    send(site.settings)
    for statement in ("drop table runs", "set readonly = 0"):
        with (
            pytest.raises(CloseoutError, match="readonly"),
            open_clickhouse(site.settings) as client,
        ):
            client.command(statement)


@pytest.mark.parametrize(
    ("url", "name", "named"),
    [
        ("https://u:hunter2@host/db", "a", "CLOSEOUT_CLICKHOUSE_PASSWORD"),
        ("https://host/db?password=hunter2", "a", "CLOSEOUT_CLICKHOUSE_PASSWORD"),
        ("host:8443", "a", "url must look like"),
        ("chdb://relative", "a", "url must look like"),
        ("https://host/db", "Two words", "clickhouse.site"),
    ],
)
def test_a_wrong_setting_is_named_without_its_secret(folder, url, name, named):
    done = closeout("sites", "list", "--dir", join(folder, url, name).root)

    done.assert_refused(named)
    assert "hunter2" not in done.err


def test_a_mistyped_year_or_a_huge_number_does_not_stop_the_site(site):
    huge = [{"model": "own", "inputTokens": MAX_MEASURE, "dollars": MAX_MEASURE}]
    years = [own_run(y, at=parse_ms(f"{y}-12-31T23:00:00Z")) for y in (2000, 2099)]
    site.write("odd.jsonl", [*years, own_run("huge", usage=huge)])

    refresh_and_send(site)

    assert len(live_runs(site)) == len(site.rows("runs")) > 5
    assert_same(report_of_sites(site), site.report())


def test_a_review_that_is_dated_far_from_its_run_is_listed_with_it(site):
    old_review = review_point("p", finished_ms=T0 - 80 * DAY, findings=3)
    site.write("points.jsonl", [run_point("p"), old_review])

    refresh_and_send(site)

    for view in ("from=2026-10-09", "from=2026-07-20&to=2026-07-22&verdict=any"):
        theirs, local = (
            client_on(site, **engine).get(f"/runs.json?agent=*&{view}").json()["totals"]
            for engine in ({"engine": "clickhouse"}, {})
        )
        assert_same(theirs, local)
        assert (theirs["findings"], theirs["wallMs"] > 0) == (3, True)


def test_a_send_that_loses_a_race_neither_drops_the_winners_rows_nor_points_at_lost_ones(
    site, tmp_path, monkeypatch
):
    rival, checked = Folder(shutil.copytree(site.root, tmp_path / "rival")), sending._disagreements

    def interrupted_by(other):
        def meanwhile(*arguments):
            monkeypatch.setattr(sending, "_disagreements", checked)
            other()
            return checked(*arguments)

        monkeypatch.setattr(sending, "_disagreements", meanwhile)

    interrupted_by(lambda: send(rival.settings))
    with pytest.raises(CloseoutError, match="another data folder"):
        send(site.settings)
    assert live_runs(site) == BEFORE

    interrupted_by(lambda: sending.remove_site(rival.settings, "payments"))
    assert "has 0 of its 1 rows" in send(rival.settings).disagreements[0]
    assert closeout("sites", "list", "--json", "--dir", site.root).json == []


def test_the_documented_query_counts_each_run_once_beside_retired_slices(site):
    page = (Path(__file__).parents[2] / "docs" / "reference" / "sites.md").read_text()
    with_two_months_changed(site)
    send(site.settings)

    assert stored(site, "select count() from runs") == [(7,)]
    assert stored(site, re.search(r"```sql\n(.*?)```", page, re.DOTALL)[1]) == [("payments", 5, 3)]
