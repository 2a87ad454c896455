import re

from pipelines.ingest.unloading import set_unloaded
from tests.support.events import close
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
        "inbox/events.log Its name has no ending",
        "inbox/prices.csv It is no table of runs",
    ):
        assert words in text_of(first)
    assert client.get("/metrics/data?page=0").status_code == 400
    assert client.get("/metrics/data?list=other").status_code == 400
