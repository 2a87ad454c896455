"""Each share of runs, defined once for the tiles, the alerts and the lists of runs."""

from dataclasses import dataclass

from pipelines.core.settings import Judgements
from pipelines.core.vocabulary import NOT_RECORDED
from pipelines.report.aggregates import Rows
from pipelines.report.figures import tile, total
from pipelines.report.shapes.common import Share


@dataclass(frozen=True)
class Ratio:
    """The runs whose ``column`` is among ``counted``, over all that are not ``left_out``."""

    column: str
    counted: tuple[str, ...]
    left_out: tuple[str, ...] = ()
    counts_bad_runs: bool = False

    def of(self, rows: Rows) -> Share:
        def runs(words: tuple[str, ...]) -> int:
            return total([row for row in rows if (row[self.column] or NOT_RECORDED) in words])

        return tile(runs(self.counted), total(rows) - runs(self.left_out))

    def population_sql(self, table: str) -> str:
        return f"not {self._is_among(self.left_out, table)}" if self.left_out else "true"

    def bad_sql(self, table: str) -> str:
        """Which runs of the population are the bad ones."""
        return "not " * (not self.counts_bad_runs) + self._is_among(self.counted, table)

    def _is_among(self, words: tuple[str, ...], table: str) -> str:
        return f"(coalesce({table}.{self.column}, '{NOT_RECORDED}') in {list(words)})"


SUCCESS_RATE = Ratio("outcome", ("success",), left_out=(NOT_RECORDED, "cancellation"))
LOST_AT_SETUP = Ratio("workspace", ("none",), counts_bad_runs=True)
WITHOUT_SETUP = Ratio("workspace", (NOT_RECORDED,), counts_bad_runs=True)
WITHOUT_OUTCOME = Ratio("outcome", (NOT_RECORDED,), counts_bad_runs=True)
WITHOUT_COST = Ratio("priced", ("none",), counts_bad_runs=True)


def warm_start_share(judgements: Judgements) -> Ratio:
    """Over the runs that asked for a resident and got a workspace."""
    warm = ("warm", "restored") if judgements.restored_is_warm else ("warm",)
    return Ratio("start_kind", warm, left_out=(NOT_RECORDED,))
