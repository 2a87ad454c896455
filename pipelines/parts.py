"""The parts of the graph, put together from the domain folders."""

from pipelines.ingest.tables import RAW_TABLES
from pipelines.runs.tables import run_tables
from pipelines.runs.vocabulary import VOCABULARIES
from pipelines.settings import Settings
from pipelines.warehouse.snapshots import REVIEWS_PART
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


def active_parts(settings: Settings) -> list[Part]:
    """The parts that this data folder has, the reviews first."""
    return [reviews_part(settings)]


def every_part(settings: Settings) -> list[Part]:
    return [reviews_part(settings)]
