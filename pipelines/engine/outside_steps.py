"""The steps that talk to other systems: live sources, the webhook, GitHub and ClickHouse.

Each imports its client only when it runs, since most folders use few of them.
"""

from collections.abc import Iterator
from datetime import timedelta
from functools import partial

from pipelines.core.errors import CloseoutError
from pipelines.core.settings import Delivery, Settings
from pipelines.engine.outcomes import PULLED, Built, Outcome, check_outcome
from pipelines.engine.run import Run
from pipelines.engine.stages import ALERTS, SITE, SOURCES
from pipelines.engine.steps import Asset, Step
from pipelines.sources.state import configured_sources
from pipelines.warehouse.building import Selected
from pipelines.warehouse.tables import CheckSpec, Finding

NO_ALERTS = CheckSpec(
    "no_current_alerts",
    "No incident of the last two days is open, and no objective or budget alerts.",
    False,
)
MESSAGES_SENT = CheckSpec("messages_sent", "The webhook accepted every message.", False)
TOTALS_AGREE = CheckSpec("counts_and_sums_agree", "ClickHouse has the snapshot's rows and sums.")
OWN_RUN_IDS = CheckSpec(
    "run_ids_are_of_one_site", "No run id of the last 31 days is in more than one site.", False
)
_RECENT = timedelta(days=31)
_SNAPSHOT = ("reviews_snapshot",)
_PYTHON = frozenset({"python"})
_SOURCES = {
    "run_store": "New and changed records of Switchboard's run store, written to the inbox.",
    "analytics_engine": "Switchboard's points in Analytics Engine, written to the inbox.",
    "github": "Pull requests and workflow runs from GitHub, written to the inbox as facts.",
    "anthropic_costs": "New and restated days of Anthropic's cost report, written to the inbox.",
    "openai_costs": "New and restated days of OpenAI's costs, written to the inbox.",
}


def source_steps(settings: Settings) -> Iterator[Step]:
    """Yield a step for each live source in the settings."""
    for name in configured_sources(settings):
        asset = Asset(name, _SOURCES[name], "sources", _PYTHON, checks=(PULLED,))
        yield Step(name, SOURCES, (asset,), partial(_pull, name))


def _pull(name: str, run: Run, _selected: Selected) -> Iterator[Outcome]:
    """Pull one source. A failure is only a warning, so the refresh goes on with what it has."""
    from pipelines.sources.pull import pull

    last = pull(run.settings, name)
    yield Built(name, {"events": last.events})
    yield check_outcome(name, PULLED, _finding("error", [last.error] if last.error else []))


def alert_steps(settings: Settings) -> Iterator[Step]:
    """Yield the step that checks alerts and, with delivery set up, the one that queues verdicts."""
    about = "Compares each day with the days before it, and tells the webhook what is new."
    alerts = Asset("alerts", about, "published", _PYTHON, _SNAPSHOT, (NO_ALERTS, MESSAGES_SENT))
    yield Step(alerts.name, ALERTS, (alerts,), _announce)
    if (delivery := settings.delivery) and delivery.review_check and not settings.folder.is_demo:
        about = "Queues each new review verdict, which the delivery sweep then sends to GitHub."
        verdicts = Asset("review_verdicts", about, "delivery", frozenset({"sqlite"}), _SNAPSHOT)
        add = partial(_add_verdicts, delivery, delivery.review_check)
        yield Step(verdicts.name, ALERTS, (verdicts,), add)


def _announce(run: Run, _selected: Selected) -> Iterator[Outcome]:
    """Check the alerts, and send the new ones to the webhook."""
    from pipelines.notify.announce import announce_alerts

    announced = announce_alerts(run.settings)
    headlines = announced.headlines
    errors = [announced.error] if announced.error else []
    yield Built("alerts", {"open_incidents": len(headlines)})
    yield check_outcome(
        "alerts", NO_ALERTS, _finding("alert", [text.rstrip(".") for text in headlines])
    )
    yield check_outcome("alerts", MESSAGES_SENT, _finding("error", errors))


def _add_verdicts(
    delivery: Delivery, check_name: str, run: Run, _selected: Selected
) -> Iterator[Outcome]:
    """Queue each new review verdict for delivery to GitHub."""
    from pipelines.delivery.review_verdicts import add_review_verdicts

    added = add_review_verdicts(run.settings.folder, delivery, check_name)
    yield Built("review_verdicts", {"added": added})


def site_step() -> Step:
    """The step that sends this data folder's rows to ClickHouse."""
    about = (
        "This site's rows, for the report over all sites. Only the months that changed are sent,"
        " and readers see them only once their counts and sums agree."
    )
    kinds, checks = frozenset({"clickhouse"}), (TOTALS_AGREE, OWN_RUN_IDS)
    asset = Asset("clickhouse", about, "published", kinds, _SNAPSHOT, checks)
    return Step("send_to_clickhouse", SITE, (asset,), _send, can_subset=True)


def _send(run: Run, selected: Selected) -> Iterator[Outcome]:
    """Send the changed months to ClickHouse, and run the selected checks."""
    from pipelines.sites.sending import check_sent_totals, send

    checks = {check for _, check in selected.checks}
    if selected.tables:
        run.observer.building("the rows in ClickHouse")
        sent = send(run.settings)
        if not (disagreements := sent.disagreements):
            months = ", ".join(sent.months)
            yield Built("clickhouse", {"rows_sent": sent.rows, "months_sent": months})
    else:
        disagreements = check_sent_totals(run.settings)
    if OWN_RUN_IDS.name in checks and not disagreements:
        yield check_outcome("clickhouse", OWN_RUN_IDS, _shared_ids(run.settings))
    if TOTALS_AGREE.name in checks:
        yield check_outcome("clickhouse", TOTALS_AGREE, _finding("finding", disagreements))
    elif disagreements and selected.tables:
        raise CloseoutError(f"Not sent to ClickHouse: {disagreements[0]}")


def _shared_ids(settings: Settings) -> Finding:
    """Find the recent run ids that more than one site holds."""
    from pipelines.sites.reading import open_sites

    with open_sites(settings, checks_rows=False) as sites:
        count, first = sites.shared_run_ids(sites.clock - _RECENT, sites.clock + _RECENT)
    rows = [{"run_id": run_id, "sites": ", ".join(names)} for run_id, names in first.items()]
    return Finding(count, rows)


def _finding(column: str, sentences: list[str]) -> Finding:
    """Make a check's result with one bad row for each sentence."""
    return Finding(len(sentences), [{column: text} for text in sentences])
