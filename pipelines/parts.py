"""The parts of the graph, put together from the domain folders."""

from pipelines.delivery.tables import delivery_tables
from pipelines.ingest.tables import RAW_TABLES
from pipelines.runs.tables import run_tables
from pipelines.runs.vocabulary import VOCABULARIES
from pipelines.settings import Settings
from pipelines.warehouse.snapshots import DELIVERY_PART, REVIEWS_PART
from pipelines.warehouse.sql_files import SQL_DIR
from pipelines.warehouse.sql_models import with_sql_models
from pipelines.warehouse.tables import Part


def reviews_part(settings: Settings) -> Part:
    return Part(
        REVIEWS_PART,
        "The review report's tables, as the report, the pages and the API read them.",
        with_sql_models(
            [*RAW_TABLES.values(), *run_tables(settings.prices)],
            {SQL_DIR / group: group for group in ("staging", "data_quality", "reports")},
            VOCABULARIES,
        ),
    )


def delivery_part(settings: Settings) -> Part:
    return Part(
        DELIVERY_PART,
        "What has become of the verdicts that are owed to GitHub.",
        with_sql_models(delivery_tables(settings.folder), {SQL_DIR / "delivery": "delivery"}, {}),
    )


def active_parts(settings: Settings) -> list[Part]:
    """The parts that this data folder has, the reviews first."""
    parts = [reviews_part(settings)]
    if settings.delivery or settings.folder.delivery_store.exists():
        parts.append(delivery_part(settings))
    return parts


def every_part(settings: Settings) -> list[Part]:
    return [reviews_part(settings), delivery_part(settings)]
