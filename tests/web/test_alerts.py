from tests.support.days import COLD, day_of_runs, night_after, steady_days
from tests.support.server import client_on


def test_an_alert_is_a_banner_and_a_mark_and_leads_to_its_runs(folder):
    folder.write("a.jsonl", steady_days() + day_of_runs(0, 30, setup=COLD, repo="<b>x</b>"))
    folder.refresh(night_after(0))

    html = client_on(folder).get("/metrics/health").text

    assert html.count('class="banner alert"') == 1
    assert "Warm-start share was 50.0% on 2026-10-09 for review, against a usual 80.0%." in html
    assert "repository &lt;b&gt;x&lt;/b&gt;" in html
    link = "/runs?from=2026-10-09&to=2026-10-09&agent=review&reason=workload_unverified"
    assert link.replace("&", "&amp;") in html
    assert html.count('class="slot alerted') == 1
