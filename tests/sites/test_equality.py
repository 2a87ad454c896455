"""For one site, ClickHouse gives what the folder's own snapshot gives."""

import csv
import io
import json
import os
from contextlib import nullcontext
from itertools import cycle
from random import Random

import pytest
from hypothesis import HealthCheck, given, seed, settings

from pipelines.report.run_filters import RUN_FILTERS
from pipelines.report.run_list import SORTS
from pipelines.sites.reading import open_sites
from tests.support.cases import CASES, files_of
from tests.support.events import DAY, HOUR, MINUTE, T0, own_run
from tests.support.folder import Folder
from tests.support.seed import SEED
from tests.support.server import client_on, clock
from tests.support.sites import assert_same, join, kept_running, refresh_and_send, report_of_sites
from tests.support.strategies import CLOCK, ID_PREFIX, event_sequences

EXAMPLES = 60 if "CLOSEOUT_SEED" in os.environ else 20
AWKWARD = ["o'hara", "back\\slash", "tab\there", "{x:String}", "%s $1 ?", "Ünï", "<b>", "a_b", "a%"]
GOALS = """
[names]
"o'hara" = "O'Hara \\\\ {a:String} ?"

[[labels]]
match = { repository = "acme/a_*" }
set = { area = "a's" }

[[objectives]]
name = "Bots succeed"
metric = "runSuccessRate"
target = 0.9
match = { agent = "bot" }

[[budgets]]
name = "Team"
dollars_a_month = 5
match = { team = "o'*" }
"""


def own_runs(random):
    for number in range(1500):
        at = T0 - random.randrange(70 * DAY) + 12 * HOUR - 1
        is_bad_day = T0 - 2 * DAY < at < T0
        took = random.choice([0, 1, MINUTE, random.randrange(40 * MINUTE)])
        yield own_run(
            f"{random.choice(AWKWARD)}-{number}",
            random.choice(["error"] * (20 if is_bad_day else 1) + ["success"] * 8 + ["timeout"]),
            at,
            took,
            requestedAt=at - took - random.randrange(MINUTE),
            requester=random.choice([*AWKWARD, None]),
            repository=random.choice(["acme/a_b", "acme/axb", "acme/api", None]),
            labels={"team": random.choice(AWKWARD), "version": random.choice(["v1", "v2"])},
            **random.choice([{}, {"dollars": random.random()}, {"dollars": 1e-7}]),
        )


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Seeded runs of Switchboard's and of the own format, and every adapter's cases."""
    drawn, root = [], tmp_path_factory.mktemp("one-site")

    @seed(SEED)
    @settings(
        max_examples=EXAMPLES, database=None, deadline=None, suppress_health_check=list(HealthCheck)
    )
    @given(event_sequences())
    def collect(events):
        drawn.extend(json.loads(json.dumps(events).replace(ID_PREFIX, f"run-{len(drawn)}-")))

    collect()
    folder = join(Folder(root / "data"), root / "clickhouse", "one", GOALS)
    folder.write("switchboard.jsonl", drawn)
    folder.write("own.jsonl", list(own_runs(Random(SEED))))
    for name, content in files_of(*(c for own in CASES.values() for c in own.values())).items():
        folder.write(name, content)
    with kept_running(root / "clickhouse"):
        refresh_and_send(folder, CLOCK)
        yield folder


def drawn_selection(random):
    choices = {
        "agent": ["*", "*", "bot", "review"],
        "from_day": ["2026-07-12", "2026-09-20", "2026-10-09"],
        "to_day": ["2026-10-09"],
        "time_zone": [None, "Australia/Sydney", "Asia/Kathmandu", "America/New_York"],
        "by": [None, "team", "area", "model", "repository", "requester", "producer"],
        "repository": [None, None, None, "acme/api", "not recorded"],
        "labels": [(), (), (), tuple(f"team={value}" for value in random.sample(AWKWARD, 3))],
    }
    return {name: random.choice(values) for name, values in choices.items()}


SELECTIONS = [
    {},
    {"agent": "*", "by": "team", "from_day": "2026-07-12", "to_day": "2026-10-09"},
    {"agent": "*", "interval": "hour", "from_day": "2026-10-03", "time_zone": "Australia/Sydney"},
    {"agent": "nobody"},
    *(drawn_selection(Random(f"{SEED}-{number}")) for number in range(2)),
]


def test_one_sites_report_is_the_local_one(site):
    reports = [(report_of_sites(site, **one), site.report(**one)) for one in SELECTIONS]

    for selection, (theirs, local) in zip(SELECTIONS, reports, strict=True):
        assert_same(theirs, local, repr(selection))
    whole = reports[1][0]
    assert whole["usage"]["runs"] > 1500
    assert all(whole[part] for part in ("alerts", "objectives", "budgets"))


@pytest.fixture
def theirs(site):
    """A client whose requests share one reader, so a query that two of them ask runs once."""
    client = client_on(site, now=clock(CLOCK), engine="clickhouse")
    with open_sites(site.settings) as sites:
        client.app.state.dashboard.runs = lambda: nullcontext(sites)
        yield client


def test_its_lists_and_comparisons_are_the_local_ones(site, theirs):
    local = client_on(site, now=clock(CLOCK))
    values = {
        **{name: next(iter(one.words)) for name, one in RUN_FILTERS.items() if one.words},
        **{name: "1" for name, one in RUN_FILTERS.items() if one.is_number},
        **dict.fromkeys(["hour", "after"], "2026-10-09T12:00:00Z"),
        **dict.fromkeys(["model", "usedModel"], "large"),
        **{"errorType": "not recorded", "producer": "switchboard"},
    }
    sorts = cycle([*SORTS, *(f"-{column}" for column in SORTS)])
    views = [
        *({name: values[name], "sort": next(sorts)} for name in values if name != "calls"),
        {"except": ["team:a_b", "model:large"]},
        {"label": [f"team={value}" for value in AWKWARD[1:]], "requester": AWKWARD[0]},
        {"objective": "Bots succeed", "page": 2},
        {"budget": "Team"},
    ]

    def both(path, **view):
        answers = [c.get(path, params={"agent": "*", **view}) for c in (theirs, local)]
        assert [answer.status_code for answer in answers] == [200, 200], (view, answers[0].text)
        return answers

    for view in views:
        both("/runs", **view)
        from_sites, own = (answer.json() for answer in both("/runs.json", **view))
        assert {run.pop("site") for run in from_sites["items"]} <= {"one"}
        assert_same(from_sites, own, repr(view))
    from_sites, own = (list(csv.reader(io.StringIO(a.text))) for a in both("/runs.csv"))
    assert [row[:-1] for row in from_sites] == own
    assert_same(*(a.json() for a in both("/metrics/compare.json", a="v1", b="v2")))
    from_sites, own = both("/metrics/prometheus")
    assert 'closeout_site_refreshed_timestamp_seconds{site="one"}' in from_sites.text
    assert [line for line in from_sites.text.splitlines() if "closeout_site_" not in line] == [
        line for line in own.text.splitlines() if "last_refresh_failed" not in line
    ]
