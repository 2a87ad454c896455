"""Define the parts: the groups of tables that are built and published together."""

from dataclasses import replace

from pipelines.core.package import SQL_DIR
from pipelines.core.settings import Settings
from pipelines.core.vocabulary import VOCABULARIES
from pipelines.delivery.tables import delivery_tables
from pipelines.flow.schemas import RAW_TRACKER_TABLES
from pipelines.flow.tables import NO_CYCLE, flow_tables, warnings_table
from pipelines.flow.vocabulary import VOCABULARIES as FLOW_VOCABULARIES
from pipelines.models.sql_models import with_sql_models
from pipelines.producers.formats import RAW_TABLES
from pipelines.runs.tables import run_tables
from pipelines.sites.digests import digest_tables
from pipelines.warehouse.snapshots import DELIVERY_PART, FLOW_PART, REVIEWS_PART
from pipelines.warehouse.tables import Part

_RUN_MODEL_GROUPS = ("staging", "facts", "data_quality", "reports", "aggregates", "spend")


def reviews_part(settings: Settings) -> Part:
    return Part(
        REVIEWS_PART,
        "The runs and their aggregates, as the report, the pages and the API read them.",
        with_sql_models(
            [
                *RAW_TABLES.values(),
                *run_tables(settings),
                *(digest_tables() if settings.site else ()),
            ],
            {SQL_DIR / group: group for group in _RUN_MODEL_GROUPS},
            VOCABULARIES,
            {
                "default_agent": settings.default_agent,
                "requester_days": settings.retention.requester_days,
            },
        ),
    )


def delivery_part(settings: Settings) -> Part:
    return Part(
        DELIVERY_PART,
        "The delivery status of each verdict for GitHub.",
        with_sql_models(delivery_tables(settings.folder), {SQL_DIR / "delivery": "delivery"}, {}),
    )


def flow_part(settings: Settings) -> Part:
    sources = [*RAW_TRACKER_TABLES.values(), *flow_tables(settings.flow)]
    tables = [
        replace(table, checks=(*table.checks, NO_CYCLE)) if table.name == "blockers" else table
        for table in with_sql_models(sources, {SQL_DIR / "flow": "flow"}, FLOW_VOCABULARIES)
    ]
    # Problems with the export files are left out here: each answer reads them from the ledger.
    warnings = warnings_table([table for table in tables if table.name != "tracker_files"])
    return Part(
        FLOW_PART,
        "The tracker's tasks: their queues, their timelines and the series of the last 30 days.",
        (*tables, warnings),
    )


PART_BUILDERS = {REVIEWS_PART: reviews_part, DELIVERY_PART: delivery_part, FLOW_PART: flow_part}


def every_part(settings: Settings) -> list[Part]:
    return [build(settings) for build in PART_BUILDERS.values()]
