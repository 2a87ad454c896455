from datetime import datetime

import pytest

from pipelines.notify import announce
from pipelines.notify.announce import announce_alerts, announce_refresh
from pipelines.notify.outbox import SCHEMA, open_outbox
from pipelines.warehouse.sqlite import open_store
from tests.support.command import closeout
from tests.support.days import COLD, day_of_runs, night_after, steady_days
from tests.support.loopback import Reply, serving

SECRET = "hush-hush"


class Slack:
    def __init__(self):
        self.texts, self.status, self.replies = [], 200, []

    def __call__(self, request):
        if self.replies:
            return self.replies.pop(0)
        if self.status == 200:
            self.texts.append(request.json["text"])
        return Reply(self.status, "ok")


@pytest.fixture
def slack(folder):
    slack = Slack()
    with serving(slack) as url:
        folder.configure(
            f'[alerts]\nwebhook_url = "{url}/{SECRET}"\npublic_url = "https://dash.example/c/"'
        )
        yield slack


def live_through(folder, day, runs):
    folder.write(f"{day}.jsonl", runs)
    folder.refresh(night_after(day))
    return announce_alerts(folder.settings)


def test_one_message_for_an_incident_and_one_on_recovery(folder, slack):
    repository = "<!channel> @here `<https://x.example|y>"
    live_through(folder, 0, steady_days() + day_of_runs(0, 30, setup=COLD, repo=repository))
    announce_alerts(folder.settings)
    live_through(folder, 1, day_of_runs(1, 60))

    (opening,) = slack.texts
    assert "Warm-start share was 50.0% on 2026-10-09 for `review`, against a usual 80.0%" in opening
    assert "`workload_unverified`" in opening
    link = (
        "https://dash.example/c/metrics/health?from=2026-10-03&amp;to=2026-10-09&amp;agent=review"
    )
    assert f"<{link}|" in opening
    assert "&lt;!channel&gt;" in opening
    assert (opening.count("<"), "@here" in opening) == (1, False)

    live_through(folder, 2, day_of_runs(2))
    announce_alerts(folder.settings)
    recovery = "*Closeout: recovered.* Warm-start share was 80.0% on 2026-10-11 for `review`."
    assert slack.texts[1:] == [recovery]


def test_a_failed_message_is_sent_again_and_the_url_stays_secret(folder, slack):
    slack.status = 500
    folder.write("a.jsonl", steady_days() + day_of_runs(0, 30))

    result = closeout("refresh", "--dir", folder.root, "--as-of", night_after(0), "--verbose")

    assert result.code == 0
    assert "no_current_alerts on alerts: Warm-start share was 50.0%" in result.err
    assert "The alert webhook answered 500" in result.err
    assert SECRET not in result.out + result.err
    kept = [p for p in folder.root.rglob("*") if p.is_file() and p.name != "closeout.toml"]
    assert not [path for path in kept if SECRET.encode() in path.read_bytes()]
    slack.status = 200
    for _ in range(2):
        assert announce_alerts(folder.settings).error is None
    assert len(slack.texts) == 1


def test_loading_old_history_sends_nothing(folder, slack):
    folder.write("old.jsonl", steady_days() + day_of_runs(0, 60))
    folder.refresh(night_after(30))
    announce_alerts(folder.settings)

    assert folder.report(to_day="2026-10-09")["alerts"]
    assert slack.texts == []


def test_a_failed_refresh_is_announced_once_and_so_is_its_end(folder, slack):
    blocker = folder.root / "snapshots"
    blocker.write_text("a file where the folder should be")
    for _ in range(2):
        closeout("refresh", "--dir", folder.root).assert_refused("snapshots")
    (failure,) = slack.texts
    assert "a refresh failed" in failure

    blocker.unlink()
    assert closeout("refresh", "--dir", folder.root).code == 0
    assert slack.texts[1:] == ["*Closeout: refreshes succeed again.*"]


def test_the_sample_message(folder, slack):
    assert closeout("alerts", "test", "--dir", folder.root).code == 0
    assert "This is a test" in slack.texts[0]
    slack.status = 404
    closeout("alerts", "test", "--dir", folder.root).assert_refused("404")
    folder.configure("")
    closeout("alerts", "test", "--dir", folder.root).assert_refused("webhook_url")


def send(folder, *texts):
    with open_outbox(folder.settings.folder) as outbox:
        for text in texts:
            outbox.add(text, "opened", "marker", text)
        return outbox.send(folder.settings.alerts.webhook_url)


def test_a_short_wait_is_sat_out_and_a_long_one_outlasts_the_call(folder, slack):
    slack.replies = [Reply(429, "rate_limited", {"Retry-After": 0})]
    assert (send(folder, "first"), slack.texts) == (None, ["first"])

    slack.replies = [Reply(429, "rate_limited", {"Retry-After": 600})]
    assert "wait 600 seconds" in send(folder, "second")
    assert ("asked to wait until" in send(folder), slack.texts) == (True, ["first"])


def test_slacks_own_error_is_named_and_a_bad_message_holds_up_no_other(folder, slack):
    slack.replies = [Reply(410, "channel_is_archived"), Reply(404, f"No route /{SECRET}")]
    assert "410 (channel_is_archived)" in send(folder, "first")
    assert SECRET not in send(folder)

    slack.replies = [Reply(400, "invalid_payload")]
    assert ("dropped" in send(folder, "second"), slack.texts) == (True, ["second"])


def test_a_store_of_the_first_version_still_sends_what_it_holds(folder, slack):
    with open_store(folder.settings.folder.alert_store, SCHEMA[:1]) as first:
        first.execute("insert into messages values (1, 'refresh', 'opened', 'm', 'kept', null)")
    assert (send(folder), slack.texts) == (None, ["kept"])


def test_a_broken_model_is_announced_by_name_once_and_not_as_a_failed_refresh(folder, slack):
    for errors in (["1 bad row"], ["2 bad rows"], [], []):
        named = [f"Your model slow was not published: {error}" for error in errors]
        announce_refresh(folder.settings, [], named)
    broken, fixed = slack.texts
    assert ("Your model slow" in broken, "failed" in broken) == (True, False)
    assert fixed == "*Closeout: your models are published again.*"


@pytest.mark.parametrize(
    ("bad", "days", "ending"),
    [
        (19, 1, None),
        (10, 1, "no longer burns fast"),
        (19, 7, "has not recovered, and 19% bad runs is the new usual"),
    ],
)
def test_a_fast_burn_recovers_only_within_its_target_or_near_its_usual(bad, days, ending):
    objective = {"target": 0.9, "burnRates": [{"hours": 6, "bad": bad, "total": 100}]}
    clock = datetime.fromisoformat(f"2026-03-{1 + days:02}")
    assert announce._burn_end_message(objective, "2026-03-01T00:00:00Z 0.02", clock) == ending
    calm = announce._burn_end_message(objective, "2026-03-01T00:00:00Z 0.18", clock)
    assert calm == "no longer burns fast"
