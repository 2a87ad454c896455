"""The types of the report's ``alerts``, and the record of one metric's alerts and incidents."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from typing import Annotated, Literal, NotRequired, TypedDict

from pipelines.report.figures import Day, Span, describe
from pipelines.report.spending.why.shapes import Mover

# A change that has lasted this long may be deliberate, so it becomes the new baseline.
DAYS_TO_BECOME_USUAL = 7
BASELINE_DAYS = 28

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
        str, describe("`reason`, `errorType`, `repository`, `model`, `label` or `quarantine`.")
    ]
    name: str
    runs: NotRequired[Annotated[int, describe("Its bad runs, for all kinds but `quarantine`.")]]
    events: NotRequired[Annotated[int, describe("Its bad events, for `quarantine`.")]]
    share: Annotated[float, describe("How much of the change it explains, from 0 to 1.")]


class Recovery(TypedDict):
    """The day that ended an incident. With ``isNewUsual`` the figure had not recovered."""

    day: Day
    value: float | None


class ReportedIncident(Span):
    """The alerts of one metric, with no healthy day between them."""

    runs: Annotated[int | None, describe("Its bad runs, where the metric is a share of runs.")]
    causes: list[Cause]
    movers: NotRequired[
        Annotated[
            list[Mover],
            describe("For cost, as in `why`. `before` is the usual cost of as many successes."),
        ]
    ]
    recovery: Recovery | None
    isNewUsual: Annotated[bool, describe("The change lasted a week and became the baseline.")]


class ReportedAlert(TypedDict):
    day: Day
    metric: Metric
    value: Annotated[float, describe("A share from 0 to 1; a count for `noRuns`; or dollars.")]
    baseline: Annotated[float | None, describe("The usual value.")]
    causes: list[Cause]
    since: Annotated[Day, describe("The first day of its incident.")]
    agent: Annotated[str | None, describe("Null for quarantine alerts.")]
    incident: ReportedIncident


@dataclass
class History:
    metric: Metric
    agent: str | None = None
    alerts: list[ReportedAlert] = field(default_factory=list)
    incidents: list[ReportedIncident] = field(default_factory=list)
    last_healthy: Recovery | None = None
    is_near_usual: bool = True  # Of the last healthy day, which may only be too small to judge.
    _improved_days: int = 0

    @property
    def open_alert(self) -> ReportedAlert | None:
        """The latest alert, unless a healthy day has followed it."""
        return self.alerts[-1] if self.alerts and not self.incidents[-1]["recovery"] else None

    def incidents_in(self, span: Span) -> Iterator[tuple[ReportedIncident, list[ReportedAlert]]]:
        """Yield the incidents that overlap these days, each with all of its alerts."""
        for incident in self.incidents:
            if incident["from"] <= span["to"] and incident["to"] >= span["from"]:
                yield incident, [alert for alert in self.alerts if alert["incident"] is incident]

    def note_alert(self, day: date, value: float, baseline: float | None) -> ReportedAlert:
        """Record and return an alert, opening an incident if none is open."""
        if not self.open_alert:
            self.incidents.append(
                {
                    "from": str(day),
                    "to": str(day),
                    "runs": None,
                    "causes": [],
                    "recovery": None,
                    "isNewUsual": False,
                }
            )
        incident = self.incidents[-1]
        incident["to"], self._improved_days = str(day), 0
        alert: ReportedAlert = {
            "day": str(day),
            "metric": self.metric,
            "value": value,
            "baseline": baseline,
            "causes": [],
            "since": incident["from"],
            "agent": self.agent,
            "incident": incident,
        }
        self.alerts.append(alert)
        return alert

    def note_healthy(self, day: date, value: float, *, is_near_usual: bool) -> None:
        """End any open incident: as recovered if the value is near usual, else as a new usual."""
        self.last_healthy, self.is_near_usual = {"day": str(day), "value": value}, is_near_usual
        if self.open_alert:
            self.incidents[-1]["recovery"] = self.last_healthy
            self.incidents[-1]["isNewUsual"] = not is_near_usual

    def note_no_alert(self, day: date, value: float, *, is_near_usual: bool) -> None:
        """Record a complete day with no alert. A day that is merely better ends no incident."""
        self._improved_days += 1
        if is_near_usual or not self.open_alert or self._improved_days >= DAYS_TO_BECOME_USUAL:
            self.note_healthy(day, value, is_near_usual=is_near_usual)
