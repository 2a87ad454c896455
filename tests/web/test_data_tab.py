import re

from pipelines.core.times import from_ms
from pipelines.ingest.unloading import set_unloaded
from pipelines.warehouse.last_refresh import LastRefresh, write_last_refresh
from tests.support.command import closeout
from tests.support.events import T0, close
from tests.support.server import client_on
from tests.web.markup import links_of, text_of


def test_every_bad_line_can_be_reached_and_the_ledger_shows_files_as_they_are(folder):
    folder.write("bad.jsonl", [close(f"bad{n}", status=f"<w{n % 5}>") for n in range(230)])
    wrong = folder.write("wrong.jsonl", [close()])
    folder.write("events.log", [close("unseen")])
    folder.write("prices.csv", b"item,price\n")
    folder.load()
    with folder.opened() as warehouse:
        set_unloaded(warehouse, folder.settings.folder, wrong, unloaded=True)
    folder.refresh()
    client = client_on(folder)

    first = client.get("/metrics/data")
    pages = [client.get(url) for url in links_of(first.text) if "list=badLines" in url]

    lines = [re.findall(r"inbox/bad.jsonl (\d+) bad\d+ status is", text_of(p)) for p in pages]
    assert [int(line) for page in lines for line in page] == list(range(1, 231))
    assert "<w1>" not in first.text
    for words in (
        "closeout quarantine dismiss",
        "inbox/wrong.jsonl Unloaded on",
        "inbox/events.log Closeout does not read files with this extension",
        "inbox/prices.csv It is not a table of runs",
    ):
        assert words in text_of(first)
    (as_json,) = [url for url in links_of(pages[2].text) if "data.json" in url]
    assert client.get(as_json).json()["badLines"]["rows"][0]["line"] == 201
    assert client.get("/metrics/data?page=0").status_code == 400
    assert client.get("/metrics/data?list=other").status_code == 400


def test_every_page_says_when_and_why_the_last_refresh_failed(example_copy, tmp_path):
    client, paths = client_on(example_copy), ("/metrics", "/metrics/data", "/runs", "/runs/no-such")
    assert "refresh failed" not in client.get("/metrics").text
    failed = LastRefresh("failed", from_ms(T0), failures=["The <b>disk</b> is full."])
    write_last_refresh(example_copy.settings.folder, failed)
    closeout("report", "--html", tmp_path / "saved.html", "--dir", example_copy.root)

    for page in (*(client.get(path).text for path in paths), (tmp_path / "saved.html").read_text()):
        assert "The last refresh failed, at 2026-10-09 12:00 UTC." in re.sub(
            "</?span.*?>", "", page
        )
        assert "The &lt;b&gt;disk&lt;/b&gt; is full." in page
    assert "last refresh failed" in closeout("report", "--json", "--dir", example_copy.root).err


def test_a_removed_line_without_a_run_id_is_listed_separately(folder):
    folder.write("log.jsonl", [close("a"), "garbage", close("lost", status="paused")])
    folder.write("empty.jsonl", [])
    folder.load()
    folder.write("log.jsonl", [close("b")])
    folder.refresh()

    still_open, apart = text_of(client_on(folder).get("/metrics/data")).split(
        "No longer in the file"
    )

    assert folder.report()["data"]["quarantined"] == 1
    assert "this run has had no new event" in still_open
    assert "not valid JSON" not in still_open
    assert "inbox/log.jsonl 2 the line is not valid JSON" in apart
    assert "No records: no events loaded" in apart
