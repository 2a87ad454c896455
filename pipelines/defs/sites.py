"""The site's rows in ClickHouse, as an asset."""

from datetime import timedelta

import dagster as dg

from pipelines.core.errors import CloseoutError
from pipelines.core.settings import Settings
from pipelines.defs.assets import Results
from pipelines.defs.checks import check_result, check_spec
from pipelines.defs.keys import Keys
from pipelines.defs.resources import Warehouse
from pipelines.sites.reading import open_sites
from pipelines.sites.sending import disagreements_with, send
from pipelines.warehouse.tables import Finding, Part, Promise

RECENT = timedelta(days=31)
TOTALS_AGREE = Promise("counts_and_sums_agree", "ClickHouse has the snapshot's rows and sums.")
OWN_RUN_IDS = Promise(
    "run_ids_are_of_one_site", "Ids of the last 31 days that several sites hold.", False
)


def clickhouse_asset(settings: Settings, reviews: Part, keys: Keys) -> dg.AssetsDefinition:
    key = keys.table("clickhouse")

    @dg.multi_asset(
        name=keys.step("send_to_clickhouse"),
        specs=[
            dg.AssetSpec(
                key,
                deps=[keys.snapshot(reviews)],
                description="This site's rows, for the report over all sites. Only the months that"
                " changed are sent, and readers see them only once their counts and sums agree.",
                group_name="published",
                kinds={"clickhouse"},
                skippable=True,
            )
        ],
        check_specs=[check_spec(TOTALS_AGREE, key), check_spec(OWN_RUN_IDS, key)],
        can_subset=True,
        op_tags={"dagster/priority": -2},  # Nothing local waits for a slow server.
    )
    def send_to_clickhouse(context: dg.AssetExecutionContext, warehouse: Warehouse) -> Results:
        checks = {check.name for check in context.selected_asset_check_keys}
        if context.selected_asset_keys:
            warehouse.observer.building("the rows in ClickHouse")
            sent = send(settings)
            disagreements = sent.disagreements
            if not disagreements:
                yield dg.MaterializeResult(
                    asset_key=key,
                    metadata={"rows_sent": sent.rows, "months_sent": ", ".join(sent.months)},
                )
        else:
            disagreements = disagreements_with(settings)
        if OWN_RUN_IDS.name in checks and not disagreements:
            yield check_result(OWN_RUN_IDS, _shared_ids(settings), key)
        if TOTALS_AGREE.name in checks:
            found = Finding(len(disagreements), [{"finding": text} for text in disagreements[:5]])
            yield check_result(TOTALS_AGREE, found, key)
        elif disagreements and context.selected_asset_keys:
            raise CloseoutError(f"Not sent to ClickHouse: {disagreements[0]}")

    return send_to_clickhouse


def _shared_ids(settings: Settings) -> Finding:
    with open_sites(settings, checks_rows=False) as sites:
        count, first = sites.shared_run_ids(sites.clock - RECENT, sites.clock + RECENT)
    return Finding(
        count, [{"run_id": run_id, "sites": ", ".join(s)} for run_id, s in first.items()]
    )
