"""The shares that are watched, as conditions on the ``health_by_day`` model."""

from dataclasses import dataclass

from pipelines.core.settings import Judgements
from pipelines.report.figures import warm_kinds


@dataclass(frozen=True)
class ShareMetric:
    name: str
    population: str
    bad: str
    minimum_change: float
    cause_columns: tuple[str, ...] = ()
    reports_bad_share: bool = False

    def value(self, bad_share: float) -> float:
        return bad_share if self.reports_bad_share else 1 - bad_share


def share_metrics(judgements: Judgements) -> list[ShareMetric]:
    cold = f"start_kind not in {list(warm_kinds(judgements))}"
    return [
        ShareMetric("warmStartShare", "start_kind is not null", cold, 0.10, ("setup_reason",)),
        ShareMetric(
            "runSuccessRate",
            "outcome <> 'cancellation'",
            "outcome <> 'success'",
            0.07,
            ("error_type",),
        ),
        ShareMetric("lostAtSetup", "true", "workspace = 'none'", 0.03, ("setup_reason",), True),
        ShareMetric("setupRecordedShare", "true", "workspace is null", 0.10),
        ShareMetric("outcomeRecordedShare", "true", "outcome is null", 0.10),
    ]
