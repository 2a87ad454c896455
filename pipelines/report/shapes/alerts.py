"""The report's ``alerts``."""

from typing import Annotated, Literal, NotRequired, TypedDict

from pipelines.report.shapes.common import Day, Span, about

Metric = Literal[
    "warmStartShare",
    "runSuccessRate",
    "lostAtSetup",
    "setupRecordedShare",
    "outcomeRecordedShare",
    "quarantinedShare",
    "noRuns",
    "dollarsPerSuccess",
]


class Cause(TypedDict):
    kind: Annotated[
        str, about("`reason`, `errorType`, `repository`, `model`, `label` or `quarantine`.")
    ]
    name: str
    runs: NotRequired[Annotated[int, about("Its bad runs, for all kinds but `quarantine`.")]]
    events: NotRequired[Annotated[int, about("Its bad events, for `quarantine`.")]]
    share: Annotated[float, about("How much of the change it explains, from 0 to 1.")]


class Recovery(TypedDict):
    """The day that ended an incident. With ``isNewUsual`` the figure had not recovered."""

    day: Day
    value: float | None


class ReportedIncident(Span):
    """The alerts of one metric, with no healthy day between them."""

    runs: Annotated[int | None, about("Its bad runs, where the metric is a share of runs.")]
    causes: list[Cause]
    recovery: Recovery | None
    isNewUsual: Annotated[bool, about("It ended after a week without a recovery.")]


class ReportedAlert(TypedDict):
    day: Day
    metric: Metric
    value: Annotated[float, about("A share from 0 to 1; a count for `noRuns`; or dollars.")]
    baseline: Annotated[float | None, about("The usual value.")]
    causes: list[Cause]
    since: Annotated[Day, about("The first day of its incident.")]
    agent: Annotated[str | None, about("Null for the quarantine, which belongs to none.")]
    incident: ReportedIncident
