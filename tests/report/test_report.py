import pytest

from pipelines.core.wording import duration
from pipelines.report.system import system, tiles
from tests.support.sections import section


def test_sampled_rows_make_estimates(example):
    report = example.report(from_day="2026-10-01", to_day="2026-10-09")

    assert (report["maxSampleInterval"], report["usage"]["runs"]) == (2, 11)
    assert report["usage"]["reviewsPerPullRequest"] is None
    assert (report["usage"]["pullRequests"], report["usage"]["verdicts"]["approved"]) == (2, 4)


def test_the_range_defaults_to_the_week_of_the_clock(example):
    report = example.report()

    assert report["range"] == {"from": "2026-10-04", "to": "2026-10-10", "days": 7}
    assert report["refreshedAt"] == "2026-10-10T00:15:00Z"
    assert report["newestRunAt"] == "2026-10-09T15:00:00Z"
    assert example.report(to_day="2026-10-07")["range"]["from"] == "2026-10-01"
    assert len(example.report(from_day="2025-10-10")["usage"]["byDay"]) == 366


@pytest.mark.parametrize(
    ("selection", "runs", "reviews"),
    [
        ({"repository": " ACME/api "}, 9, 3),
        ({"requester": "web:U2"}, 1, 1),
        ({"requester": "WEB:u2"}, 1, 1),
        ({"requester": "x' or '1'='1"}, 0, 0),
        ({"surface": "Slack"}, 6, 2),
        ({"surface": "not recorded"}, 1, 0),
        ({"agent": "Coding"}, 1, 0),
    ],
)
def test_filters_narrow_runs_and_reviews_alike(example, selection, runs, reviews):
    tile = section(example, tiles, example.settings.report, **selection)["reviewsWithVerdict"]
    assert (tile["total"], tile["good"]) == (runs, reviews)


@pytest.mark.parametrize(
    ("first", "last", "expected"),
    [("2026-10-08", "2026-10-09", "2026-10-08"), ("2026-10-01", "2026-10-07", None)],
)
def test_first_fully_recorded_day(example, first, last, expected):
    health = section(example, system, example.settings.report, from_day=first, to_day=last)
    assert health["firstFullyRecordedDay"] == expected


def test_judgements_apply_without_a_refresh(example_copy):
    example_copy.configure(
        "\ufeff[report]\r\nrestored_is_warm = false\r\n"
        '[report.reason_class]\nworkload_unverified = "design"\n'
        '[names]\n"slack:U1" = "Platform team"\n'
    )
    report = example_copy.report()

    assert report["system"]["tiles"]["warmStartShare"] == {"good": 3, "total": 6, "ratio": 0.5}
    assert report["system"]["setupReasons"][-1]["class"] == "design"
    first = report["usage"]["byRequester"][0]
    assert (first["requester"], first["name"]) == ("slack:U1", "Platform team")


@pytest.mark.parametrize(
    ("milliseconds", "shown"),
    [
        (None, "no data"),
        (0, "0s"),
        (40, "40ms"),
        (59_600, "1m 00s"),
        (-5000, "-5s"),
        (4_920_000, "1h 22m"),
    ],
)
def test_durations_are_human(milliseconds, shown):
    assert duration(milliseconds) == shown
