"""The shares that are watched, and how far each must move to raise an alert."""

from dataclasses import dataclass

from pipelines.core.settings import Judgements
from pipelines.report.ratios import (
    LOST_AT_SETUP,
    SUCCESS_RATE,
    WITHOUT_OUTCOME,
    WITHOUT_SETUP,
    Ratio,
    warm_start_share,
)
from pipelines.report.shapes.alerts import Metric


@dataclass(frozen=True)
class ShareMetric:
    name: Metric
    ratio: Ratio
    minimum_change: float
    cause_columns: tuple[str, ...] = ()
    reports_bad_share: bool = False

    @property
    def population(self) -> str:
        return self.ratio.population_sql("model")

    @property
    def bad(self) -> str:
        return self.ratio.bad_sql("model")

    def value(self, bad_share: float) -> float:
        return bad_share if self.reports_bad_share else 1 - bad_share


def share_metrics(judgements: Judgements) -> list[ShareMetric]:
    return [
        ShareMetric("warmStartShare", warm_start_share(judgements), 0.10, ("setup_reason",)),
        ShareMetric("runSuccessRate", SUCCESS_RATE, 0.07, ("error_type",)),
        ShareMetric("lostAtSetup", LOST_AT_SETUP, 0.03, ("setup_reason",), True),
        ShareMetric("setupRecordedShare", WITHOUT_SETUP, 0.10),
        ShareMetric("outcomeRecordedShare", WITHOUT_OUTCOME, 0.10),
    ]
