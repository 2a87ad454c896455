"""Tile, chart, list, CSV and JSON agree."""

import pytest

from pipelines.answers.health import health_page
from pipelines.answers.links import Links
from tests.support.events import DAY, T0, as_analytics_row, review_point, run_point
from tests.support.folder import EXAMPLE, Folder
from tests.support.server import client_on
from tests.web.markup import links_of, rows_of, text_of

FINDINGS = {"verdict": "changes_requested", "findings": 3, "blocking": 2, "nit": 1}
EARLIER = {"finished_ms": T0 - 20 * DAY}


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    """The example, with sampled rows and a review whose run point was lost. Earlier, no weights."""
    folder = Folder(tmp_path_factory.mktemp("awkward"))
    folder.write("example.jsonl", (EXAMPLE / "events.jsonl").read_bytes())
    events = [
        as_analytics_row(run_point("heavy", model="large", dollars=0.25), weight=10),
        as_analytics_row(review_point("heavy", pull_request=7, **FINDINGS), weight=4),
        review_point("runless", repository="acme/web", **FINDINGS),
        run_point("nameless", repository="", requester="", surface="web"),
        *(run_point(f"earlier-{n}", **EARLIER) for n in range(60)),
        *(review_point(f"earlier-{n}", pull_request=1 + n // 2, **EARLIER) for n in range(5)),
    ]
    folder.write("points.jsonl", events)
    folder.refresh()
    return client_on(folder)


@pytest.fixture(scope="module")
def report(awkward):
    report = awkward.get("/metrics.json?from=2026-10-07&to=2026-10-09").json()
    assert report["maxSampleInterval"] == 10
    return report


def listed(client, href, column=None):
    """The weighted total of a link's CSV."""
    rows = rows_of(client.get(href.replace("/runs", "/runs.csv")))
    return sum(int(row["weight"]) * int(row[column] if column else 1) for row in rows)


def test_a_count_of_findings_heads_its_list(awkward, report):
    findings = report["usage"]["findings"]
    for severity, words in (("any", "{total} findings"), ("blocking", "{blocking} blocking")):
        page = awkward.get(f"/runs?from=2026-10-07&to=2026-10-09&severity={severity}")
        assert f"reviews with {words.format_map(findings)}" in text_of(page, "h1")


def test_health_tiles_lead_to_their_good_runs(awkward, report):
    tiles = health_page(report, Links()).tiles
    for tile in tiles:
        good = report["system"]["tiles"][tile.key]["good"]
        assert text_of(awkward.get(tile.href), "h1").split()[0] == str(good)
        assert listed(awkward, tile.href) == good
    assert listed(awkward, tiles[0].aside.href) == report["system"]["unclassified"] == 1


def test_a_review_without_its_run_is_listed_and_explained(awkward):
    assert rows_of(awkward.get("/runs.csv?repository=acme/web")) == []
    page = awkward.get("/runs?repository=acme/web&verdict=any")
    assert text_of(page, "h1") == "1 review"
    (link,) = [link for link in links_of(page.text) if link.startswith("/runs/")]
    assert "no run row" in text_of(awkward.get(link))


def test_reviews_per_pull_request_lead_to_their_reviews(awkward):
    usage = awkward.get("/metrics.json?to=2026-09-20").json()["usage"]
    assert [tuple(entry.values()) for entry in usage["reviewsPerPullRequest"]] == [(1, 1), (2, 2)]
    words = text_of(awkward.get("/runs?to=2026-09-20&reviewsEach=2"))
    assert words.startswith("4 reviews of 2 pull requests")
    assert "On 2 pull requests" in words


def test_the_pages_of_a_list_are_its_csv(awkward):
    first = awkward.get("/runs?to=2026-09-20&outcome=success")
    (older,) = [link for link in links_of(first.text) if "page=2" in link]
    (download,) = [link for link in links_of(first.text) if link.startswith("/runs.csv")]
    links = links_of(first.text + awkward.get(older).text)
    ids = [link[6:].partition("?")[0] for link in links if link.startswith("/runs/")]
    assert len(ids) == 60
    assert ids == [row["run_id"] for row in rows_of(awkward.get(download))]
