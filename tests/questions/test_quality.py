"""Review quality, from pull requests."""

import pytest

from pipelines.core.times import from_ms, iso
from pipelines.report.quality import quality as quality_section
from pipelines.report.shapes.report import Report
from tests.support.command import closeout
from tests.support.events import DAY, HOUR, MINUTE, T0, own_run
from tests.support.folder import Folder
from tests.support.sections import section
from tests.support.server import client_on
from tests.support.shapes import assert_conforms
from tests.web.markup import link_to, rows_of, text_of

MERGE = T0 - 20 * DAY
RANGE = {"from_day": "2026-09-19", "to_day": "2026-10-09"}


def pull(number, merged=MERGE, repository="acme/api", branch="work", body=""):
    stamp = merged and iso(from_ms(merged))
    return {
        "url": f"https://api.github.example/repos/{repository}/pulls/{number}",
        "number": number,
        "state": "closed",
        "created_at": iso(from_ms((merged or T0) - 10 * HOUR)),
        "updated_at": iso(from_ms(merged or T0)),
        "merged_at": stamp,
        "merge_commit_sha": f"{number:02}" * 20,
        "head": {"ref": branch, "sha": "a" * 40},
        "base": {"ref": "main"},
        "body": body,
    }


def review(number, verdict, before, head="aaaaaaa", **fields):
    """It finishes that long before MERGE."""
    said = {"pullRequest": number, "review": {"verdict": verdict, "head": head}}
    return own_run(f"{number}-{before}", at=MERGE - before, repository="acme/api", **said, **fields)


@pytest.fixture(scope="module")
def merged(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("merged"))
    pulls = [
        *map(pull, range(1, 8)),
        pull(8, T0 - DAY),
        pull(9, None),
        pull(1, repository="acme/web"),
        pull(20, MERGE + DAY, body="Reverts acme/api#1"),
        pull(21, MERGE + DAY, branch="revert-2-work"),
        pull(22, MERGE + 14 * DAY, body=f"This reverts commit {'05' * 5}."),
        pull(23, MERGE + 15 * DAY, body="Reverts acme/api#3"),
        pull(24, None, body="Reverts acme/api#4"),
        pull(25, T0 - HOUR, body="Reverts acme/api#8"),
    ]
    reviews = [
        review(1, "changes_requested", 9 * HOUR, dollars=1),
        review(1, "approved", HOUR, dollars=2),
        own_run("failed", "error", MERGE, repository="acme/api", pullRequest=1, dollars=4),
        review(2, "changes_requested", 8 * HOUR, head="bbbbbbb", dollars=1),
        # The one that started last counts, though it ended first.
        review(3, "changes_requested", HOUR, took=5 * HOUR),
        review(3, "approved", 2 * HOUR, head=None),
        review(4, "approved", -MINUTE, took=HOUR),
        review(6, "changes_requested", -2 * HOUR),
        review(8, "approved", -18 * DAY - 20 * HOUR),
        review(9, "approved", HOUR, dollars=50),
        review(20, "approved", HOUR, dollars=50),
    ]
    folder.write("pulls.jsonl", pulls)
    folder.write("reviews.jsonl", reviews)
    folder.refresh(T0)
    return folder


def quality_of(folder, **filters):
    return section(folder, quality_section, **RANGE, **filters)


def counts(tile):
    return tile["good"], tile["total"]


def test_each_figure(merged):
    report = merged.report(**RANGE)
    assert_conforms(report, Report)
    quality = report["quality"]
    assert counts(quality["coverage"]) == (5, 9)
    assert (counts(quality["reviewedAtMergedHead"]), quality["headUnknown"]) == ((3, 5), 1)
    assert (counts(quality["overridden"]), quality["lateVerdicts"]) == ((1, 5), 1)
    assert {verdict: counts(tile) for verdict, tile in quality["revertedAfter"].items()} == {
        "approved": (1, 3),
        "changes_requested": (1, 1),
        "commented": (0, 0),
        "unreviewed": (1, 4),
    }
    assert (quality["tooRecent"], quality["firstReviewP50Ms"]) == (1, 6 * HOUR)
    assert quality["dollarsPerMergedPullRequest"] == 4


def test_only_the_repository_and_the_agent_narrow_it(merged):
    assert counts(quality_of(merged, repository="acme/web")["coverage"]) == (0, 1)
    assert quality_of(merged, requester="nobody") == quality_of(merged)


def test_a_pull_request_costs_what_every_agent_spent_on_it(merged):
    quality = quality_of(merged, agent="another")
    assert (quality["coverage"]["good"], quality["dollarsPerMergedPullRequest"]) == (0, 4)


def test_without_pull_requests_there_is_none(example):
    assert example.report()["quality"] is None
    assert "No pull request is loaded" in text_of(client_on(example).get("/metrics/quality"))


def test_the_page_and_the_terminal_say_it_and_lead_to_the_runs(merged):
    client = client_on(merged)
    page = client.get("/metrics/quality?from=2026-09-19")
    assert "Reverted: 5 pull requests" in text_of(page)
    assert "Merged against the verdict: 1 pull request" in text_of(
        client.get(link_to(page, "20.0%"))
    )
    assert len(rows_of(client.get(link_to(page, "acme/api#1").replace("/runs", "/runs.csv")))) == 3
    for text in (
        text_of(page),
        closeout("report", "--from", "2026-09-19", "--dir", merged.root).out,
    ):
        assert "55.6%" in text
        assert "a weak sign of missed bugs" in text
