"""Alerts in the graph: a warning check, and the webhook's messages."""

import dagster as dg

from pipelines.core.settings import Settings
from pipelines.defs.assets import Results
from pipelines.defs.checks import check_result, check_spec
from pipelines.defs.keys import Keys
from pipelines.notify.announce import announce_alerts
from pipelines.report.alerts.wording import headline
from pipelines.warehouse.tables import Finding, Part, Promise

NO_ALERTS = Promise(
    "no_current_alerts",
    "No incident of the last two days is open, and no objective or budget alerts.",
    False,
)
MESSAGES_SENT = Promise("messages_sent", "The webhook took every message.", False)


def alerts_asset(settings: Settings, reviews: Part, keys: Keys) -> dg.AssetsDefinition:
    key = keys.table("alerts")

    @dg.asset(
        key=key,
        deps=[keys.snapshot(reviews)],
        description="Compares each day with the days before it, and tells the webhook what is new.",
        group_name="published",
        kinds={"python"},
        check_specs=[check_spec(NO_ALERTS, key), check_spec(MESSAGES_SENT, key)],
    )
    def alerts() -> Results:
        announced = announce_alerts(settings)
        headlines = [*(headline(a.as_json()) for a in announced.current), *announced.about_goals]
        current = [{"alert": text.rstrip(".")} for text in headlines]
        errors = [{"error": announced.error}] if announced.error else []
        yield dg.MaterializeResult(metadata={"open_incidents": len(current)})
        yield check_result(NO_ALERTS, Finding(len(current), current), key)
        yield check_result(MESSAGES_SENT, Finding(len(errors), errors), key)

    return alerts
