"""One section of the report, for a test that needs no other."""

from pipelines.report.aggregates import Aggregates
from pipelines.report.scope import Selection
from pipelines.warehouse.snapshots import open_snapshot


def section(folder, build, *arguments, **selection):
    """Calls ``build`` with the selection's aggregates and the ``arguments``."""
    settings = folder.settings
    with open_snapshot(settings.folder) as snapshot:
        scope = Selection(**selection).scope_in(snapshot, settings)
        return build(Aggregates(snapshot, scope), *arguments)
