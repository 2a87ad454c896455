import pytest

from pipelines.core.times import from_ms, iso
from pipelines.delivery.review_verdicts import add_review_verdicts
from pipelines.ingest.unloading import set_unloaded
from pipelines.operations.reset import reset
from tests.delivery.executions import NAME, counts, sha_of
from tests.support.events import DAY, HOUR, MINUTE, T0, close, review_point, run_point
from tests.support.github import error, lose_the_answer
from tests.support.server import client_on


def review(id, verdict="approve", severities=(), **fields):
    defaults = {
        "repo": "org1/api",
        "reviewHead": sha_of(id),
        "finishedAt": T0 + MINUTE,
        "verdict": {"verdict": verdict, "findings": [{"severity": word} for word in severities]},
    }
    return close(id, **defaults | fields)


def refresh(folder, at):
    folder.refresh(iso(from_ms(at)))
    return add_review_verdicts(folder.settings.folder, folder.settings.delivery, NAME)


def withheld(folder):
    return {one["runId"]: one["reason"] for one in folder.report()["delivery"]["withheldReviews"]}


def conclusions(github):
    return {check["head_sha"]: check["conclusion"] for check in github.checks}


def test_new_reviews_are_delivered_once_and_history_never(checks, github, folder, time):
    folder.configure(github.settings(f'review_check = "{NAME}"\ninstallations.Org1 = 1'))
    folder.write("history.jsonl", [review("history", finishedAt=T0 - MINUTE)])
    assert refresh(folder, T0) == 0

    point = {"repository": "org1/api", "finished_ms": T0 + MINUTE}
    folder.write(
        "new.jsonl",
        [
            review("approved", repo="ORG1/api"),
            review("rejected", "request_changes", ["major", "nit", "nit"]),
            review("late-history", finishedAt=T0 - HOUR),
            review("short-head", reviewHead="9fceb02"),
            review("no-installation", repo="org2/api"),
            review("no-repository", repo=None),
            review("unknown-verdict", "abstain"),
            run_point("point", **point),
            review_point("point", head=sha_of("point"), **point),
        ],
    )
    time.advance(HOUR)
    assert refresh(folder, time.ms) == 2
    assert add_review_verdicts(folder.settings.folder, folder.settings.delivery, NAME) == 0
    assert counts(checks.sweep()) == (0, 0, 0)
    time.advance(10 * MINUTE)
    assert counts(checks.sweep()) == (2, 0, 0)

    assert [(c["head_sha"], c["name"], c["conclusion"]) for c in github.checks] == [
        (sha_of("approved"), NAME, "success"),
        (sha_of("rejected"), NAME, "failure"),
    ]
    assert withheld(folder) == {
        "short-head": "its head is not a full 40-digit commit id",
        "no-installation": "its repository's owner is not in [delivery.installations]",
        "no-repository": "it names no repository as owner/name",
        "point": "its close has not been loaded",
    }
    rejected = github.checks[1]
    assert rejected["completed_at"] == "2026-10-09T13:00:00Z"
    assert rejected["output"]["summary"] == (
        "Changes requested. 3 findings: 0 blocking, 1 major, 0 minor, 2 nit."
    )


def test_reviews_over_a_week_old_are_skipped_however_old_the_setting_is(github, folder, store):
    folder.configure(github.settings(f'review_check = "{NAME}"\ninstallations.org1 = 1'))
    store.query("insert into review_checks values (?, ?)", [NAME, T0 - 30 * DAY])
    ages = {"old": 8, "recent": 6}
    folder.write("a.jsonl", [review(id, finishedAt=T0 - days * DAY) for id, days in ages.items()])
    assert refresh(folder, T0) == 1
    assert store.find("review:recent")


def test_a_review_in_doubt_is_withheld_and_a_rebased_one_follows_its_post(github, folder, store):
    folder.configure(github.settings(f'review_check = "{NAME}"\ninstallations.org1 = 1'))
    store.query("insert into review_checks values (?, ?)", [NAME, T0])
    rebased = sha_of("new head")
    folder.write(
        "a.jsonl",
        [
            review("unposted", reviewPost={"posted": False, "reason": "the head moved"}),
            review("stopped", status="stopped_hard"),
            review("vague", reviewPost={"posted": True, "head": rebased[:7]}),
            review("rebased", reviewPost={"posted": True, "head": rebased.upper()}),
            review("short", reviewPost={"posted": True, "head": sha_of("short")[:7]}),
            review("retracted"),
        ],
    )
    assert refresh(folder, T0 + HOUR) == 3
    folder.write("b.jsonl", [review("retracted", reviewPost={"posted": False})])
    assert refresh(folder, T0 + HOUR) == 0

    assert dict(map(tuple, store.query("select id, sha from executions"))) == {
        "review:rebased": rebased,
        "review:short": sha_of("short"),
    }
    folder.refresh_delivery()
    assert folder.report()["delivery"]["withheld"] == 4
    assert folder.report(to_day="2026-10-01")["delivery"]["withheld"] == 0
    assert "Its run ended as stopped_hard" in client_on(folder).get("/metrics/delivery").text


def test_an_unsent_verdict_follows_its_review_and_a_mistyped_year_waits(github, folder, store):
    folder.configure(github.settings(f'review_check = "{NAME}"\ninstallations.org1 = 1'))
    store.query("insert into review_checks values (?, ?)", [NAME, T0])
    folder.write("a.jsonl", [review("turned"), review("stopped"), review("stays")])
    wrong = folder.write("wrong.jsonl", [review("unloaded")])
    folder.write("ahead.jsonl", [review("ahead", finishedAt=T0 + 900 * DAY)])
    assert refresh(folder, T0 + HOUR) == 4

    stopped = close("stopped", status="stopped_hard", writtenAt=T0)
    folder.write("b.jsonl", [review("turned", "request_changes", writtenAt=T0), stopped])
    unload(folder, wrong)
    refresh(folder, T0 + 8 * DAY)

    assert dict(map(tuple, store.query("select id, status from executions"))) == {
        "review:turned": "failure",
        "review:stays": "success",
    }


def test_recent_reviews_that_an_earlier_format_loaded_are_read_again(github, folder, store):
    folder.configure(github.settings(f'review_check = "{NAME}"\ninstallations.org1 = 1'))
    store.query("insert into review_checks values (?, ?)", [NAME, T0])
    path = folder.write("../../a.jsonl", [review("unposted", reviewPost={"posted": False})])
    folder.load(paths=[path])
    folder.sql(
        "update raw_closes set is_review_posted = null; update raw_file_reads set checksum = null"
    )
    assert refresh(folder, T0 + HOUR) == 0
    assert len(store.query("select * from withheld_reviews")) == 1


@pytest.fixture
def swept(checks, github, folder, store, time):
    """Load each list of reviews as the file of its name, and sweep."""

    def load_and_sweep(**files):
        installations = "".join(f"installations.org{n} = {n}\n" for n in range(1, 9))
        folder.configure(github.settings(f'review_check = "{NAME}"\n{installations}'))
        store.query("insert into review_checks values (?, ?)", [NAME, T0])
        paths = [folder.write(f"{name}.jsonl", reviews) for name, reviews in files.items()]
        time.advance(HOUR)
        refresh(folder, time.ms)
        time.advance(10 * MINUTE)
        checks.sweep(max_threads=1)
        return paths

    return load_and_sweep


def unload(folder, *paths, unloaded=True):
    with folder.opened() as warehouse:
        for path in paths:
            set_unloaded(warehouse, folder.settings.folder, path, unloaded=unloaded)


def test_an_approval_that_is_withheld_after_a_create_never_ends_green(
    swept, checks, github, folder, time
):
    creates = {
        "502": (lambda *_: error(502), []),
        "no-answer": (lambda *_: None, []),
        "lands-late": (github.landing_late(60, error(502)), ["neutral"]),
        "lost-answer": (lose_the_answer, ["neutral"]),
    }
    # Each has an installation of its own, so that no failure ends the sweep for another.
    cases = {f"{how}-{name}": creates[name] for how in ("unloaded", "closed") for name in creates}
    repos = {id: f"org{number}/api" for number, id in enumerate(cases, 1)}

    def answer_create(call, proceed):
        return cases[call.body["external_id"].removeprefix("review:")][0](call, proceed)

    def reviews(how, **fields):
        return [review(id, repo=repos[id], **fields) for id in cases if id.startswith(how)]

    github.script("create", *[answer_create] * len(cases))
    path, _ = swept(unloaded=reviews("unloaded"), closed=reviews("closed"))
    assert github.take_calls().count("create") == len(cases)
    unload(folder, path)
    folder.write("later.jsonl", reviews("closed", reviewPost={"posted": False}))
    refresh(folder, time.ms)
    for _ in range(2):  # The first sweep is within the time in which a create may still land.
        assert checks.sweep(max_threads=1).delivered == 0
        time.advance(10 * MINUTE)

    for id, (_, expected) in cases.items():
        assert [check["conclusion"] for check in github.checks_of(f"review:{id}")] == expected, id
    delivery = folder.report()["delivery"]
    assert (delivery["withheld"], delivery["owed"], delivery["outstanding"]) == (8, 0, [])


def test_a_delivered_check_follows_its_review_but_a_red_one_is_never_made_neutral(
    swept, checks, github, folder, time
):
    swept(a=[*map(review, ["turned", "rebased", "stays"]), review("red", "request_changes")])
    later = [
        review("turned", "request_changes", writtenAt=T0),
        review("rebased", reviewPost={"posted": True, "head": sha_of("new")}, writtenAt=T0),
        review("red", "request_changes", reviewPost={"posted": False}),
    ]
    folder.write("b.jsonl", later)
    refresh(folder, time.ms)
    time.advance(10 * MINUTE)
    assert checks.sweep().withdrawn == 1

    ends = {"turned": "failure", "rebased": "neutral", "stays": "success", "red": "failure"}
    assert conclusions(github) == {sha_of(id): end for id, end in ends.items()} | {
        sha_of("new"): "success"
    }
    assert len(github.checks) == 5
    assert list(withheld(folder)) == ["red"]


def test_undoing_an_unload_makes_the_same_check_green_again(swept, checks, github, folder, time):
    neutral, still_green = swept(a=[review("neutral")], b=[review("still-green")])
    unload(folder, neutral)
    refresh(folder, time.ms)
    time.advance(10 * MINUTE)
    checks.sweep()
    unload(folder, still_green)  # No sweep runs before this one is undone.
    refresh(folder, time.ms)

    unload(folder, neutral, still_green, unloaded=False)
    refresh(folder, time.ms)
    time.advance(10 * MINUTE)
    checks.sweep()

    assert [check["conclusion"] for check in github.checks] == ["success"] * 2
    assert withheld(folder) == {}


def test_a_reset_withdraws_no_delivered_check(swept, checks, github, folder, time):
    (path,) = swept(a=[review("r")])
    path.unlink()
    reset(folder.settings.folder, print)
    folder.write("b.jsonl", [close("other")])
    refresh(folder, time.ms)
    checks.sweep()
    assert conclusions(github) == {sha_of("r"): "success"}
