"""`closeout compare`, and the Compare page."""

import math
import random

import polars as pl
import pytest

from pipelines.core.times import from_ms
from pipelines.report.comparing.comparison import Comparison, likely_pair
from pipelines.report.comparing.estimates import estimate_ratio
from tests.benchmarks.lead_simulation import DIFFERENT, EQUAL, called_different, found_better
from tests.support.command import closeout
from tests.support.events import HOUR, T0, own_run
from tests.support.folder import Folder
from tests.support.server import client_on
from tests.support.shapes import assert_conforms
from tests.web.markup import link_to, rows_of, text_of


def runs(version, repository, count, successes, dollars=1.0, **fields):
    rng = random.Random(f"{version}{repository}")
    return [
        own_run(
            f"{version}-{repository}-{n}",
            "success" if n < successes else "failure",
            took=rng.randint(50_000, 70_000),
            dollars=dollars * rng.uniform(0.9, 1.1),
            repository=repository,
            labels={"version": version},
            **{key: value(n) for key, value in fields.items()},
        )
        for n in range(count)
    ]


@pytest.fixture(scope="module")
def versions(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("versions"))
    events = [
        # New is better on both repositories, and ran mostly on the hard one.
        *runs("old", "a/easy", 400, 340),
        *runs("old", "a/hard", 100, 30),
        *runs("new", "a/easy", 100, 97),
        *runs("new", "a/hard", 400, 200),
        *runs("new", "a/only", 7, 0),
        *runs("few", "a/easy", 29, 0),
        *runs("apart", "a/other", 200, 20),
        *runs("free", "a/easy", 200, 120, 1.5),
        *runs("tied", "a/easy", 200, 120, pullRequest=lambda n: 1 + n // 40),
    ]
    folder.write("a.jsonl", events)
    folder.refresh()
    return folder


def compare(folder, *arguments):
    return closeout("compare", "--by", "version", *arguments, "--dir", folder.root)


def test_the_mix_of_repositories_does_not_turn_the_verdict(versions):
    result = compare(versions, "old", "new", "--json").json
    assert_conforms(result, Comparison)
    success = result["runSuccessRate"]
    assert (success["a"], success["b"], success["difference"]) == (0.575, 0.735, 0.16)
    assert 0.05 < success["interval"][0] < 0.16 < success["interval"][1] < 0.27
    assert (success["verdict"], success["plain"]["verdict"]) == ("better", "worse")
    assert success["mixChangesVerdict"]
    assert (result["sharedRepositories"], result["b"]["runsElsewhere"]) == (2, 7)
    assert result["p50Ms"]["verdict"] == "unclear"
    assert result["p50Ms"]["moreRuns"] > 1_000
    assert compare(versions, "old", "new", "--json").json == result
    assert compare(versions, "new", "old", "--json").json["runSuccessRate"]["verdict"] == "worse"
    assert "The mix of repositories changes the verdict" in compare(versions, "old", "new").out


def test_under_thirty_runs_a_side_nothing_is_clear(versions):
    result = compare(versions, "old", "few", "--json").json
    assert (result["runSuccessRate"]["verdict"], result["runSuccessRate"]["interval"]) == (
        "unclear",
        None,
    )
    assert result["p50Ms"]["difference"] is result["dollarsPerSuccess"]["difference"] is None


def test_sides_that_share_no_repository_get_no_verdict(versions):
    success = compare(versions, "old", "apart", "--json").json["runSuccessRate"]
    assert (success["verdict"], success["sharesNoRepository"]) == ("unclear", True)
    assert (success["difference"], success["plain"]["verdict"]) == (-0.64, "worse")
    by_repository = closeout(
        "compare", "--by", "repository", "A/easy", "a/other", "--json", "--dir", versions.root
    )
    assert by_repository.json["runSuccessRate"]["verdict"] == "worse"


def test_runs_of_one_pull_request_are_not_taken_for_many(versions):
    free, tied = (compare(versions, "old", b, "--json").json for b in ("free", "tied"))
    assert free["runSuccessRate"]["difference"] == tied["runSuccessRate"]["difference"]
    assert [result["runSuccessRate"]["verdict"] for result in (free, tied)] == ["worse", "unclear"]
    assert free["summary"] == (
        "Against old, version free succeeds less often and costs more for each success."
        " On median duration, it is unclear."
    )


def test_for_independent_runs_the_error_is_the_textbooks():
    frame = pl.DataFrame(
        {"is_b": [False] * 200 + [True] * 200, "y": [1.0] * 160 + [0.0] * 60 + [1.0] * 180}
    )
    frame = frame.with_row_index("cluster").with_columns(repository=0, weight=1.0)
    estimate = estimate_ratio(frame, pl.col("y"), pl.lit(1.0))
    assert estimate.error == pytest.approx(math.sqrt(0.85 * 0.15 * 2 / 200), rel=0.002)


def test_a_value_without_runs_is_named_beside_those_that_have_some(versions):
    compare(versions, "old", "nwe").assert_refused("`b` is 'nwe'", "new, old")
    compare(versions, "old", "old").assert_refused("two different values")
    page = client_on(versions).get("/metrics/compare?by=version&a=old&b=nwe")
    assert (page.status_code, "Values of version" in text_of(page)) == (400, True)


def test_the_page_draws_the_same_answer_and_leads_to_the_runs(versions):
    client = client_on(versions)
    page = client.get("/metrics/compare?a=old&b=new")
    result = client.get(link_to(page, "As JSON")).json()
    assert result == compare(versions, "old", "new", "--json").json
    assert result["summary"] in text_of(page)
    assert page.text.count('<span class="interval') == 3
    unweighted = link_to(page, f"{result['runSuccessRate']['plain']['a']:.1%} unweighted")
    assert len(rows_of(client.get(unweighted.replace("/runs", "/runs.csv")))) == 500
    assert "B against A" in text_of(client.get("/metrics/compare"))


@pytest.mark.parametrize(
    "title", ["40 runs against 1,000, with 97% success", "600 a side, ten to a pull request"]
)
def test_equal_versions_are_rarely_called_different(title):
    # Treating runs as independent, or a small side as certain, gives over 20% in these worlds.
    assert called_different(EQUAL[title], 50) <= 0.08


def test_a_real_difference_is_detected_against_the_mix():
    assert found_better(*DIFFERENT["The same, with B on the harder repositories"], 20) >= 0.6


@pytest.mark.parametrize(
    ("hours", "pair"), [(1, ("1.0", "1.1")), (-1, ("1.0", "1.1")), (48, ("1.1", "1.0"))]
)
def test_the_page_takes_the_older_value_as_a_and_within_a_day_the_lower(hours, pair):
    values = [
        {"value": value, "agent": "bot", "runs": 9, "first_at": from_ms(T0 + later * HOUR)}
        for value, later in (("1.1", 0), ("1.0", hours))
    ]

    assert likely_pair(values, None, None) == pair
