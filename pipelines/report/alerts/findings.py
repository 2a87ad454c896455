"""What watching one metric over the whole history comes to."""

from dataclasses import dataclass, field
from datetime import date

from pipelines.report.shapes.alerts import Cause, Metric, ReportedAlert, ReportedIncident


@dataclass
class Incident:
    """The alerts of one metric from the first to the last, with no healthy day between them."""

    since: date
    until: date
    causes: list[Cause] = field(default_factory=list)
    runs: int | None = None  # The bad runs of all its days, where the metric is a share of runs.
    recovered_on: date | None = None
    recovered_value: float | None = None
    is_new_usual: bool = False  # It did not recover, but has lasted long enough to be accepted.

    def as_json(self) -> ReportedIncident:
        return {
            "from": str(self.since),
            "to": str(self.until),
            "runs": self.runs,
            "causes": self.causes,
            "recovery": {"day": str(self.recovered_on), "value": self.recovered_value}
            if self.recovered_on
            else None,
            "isNewUsual": self.is_new_usual,
        }


@dataclass
class Alert:
    day: date
    metric: Metric
    value: float
    baseline: float | None
    since: date  # The first day of its incident.
    causes: list[Cause] = field(default_factory=list)
    agent: str | None = None  # None for what belongs to no agent, such as the quarantine.
    incident: Incident | None = None  # None for an alert that stands alone.

    def as_json(self) -> ReportedAlert:
        incident = self.incident or Incident(self.since, self.day, self.causes)
        return {
            "day": str(self.day),
            "metric": self.metric,
            "value": self.value,
            "baseline": self.baseline,
            "causes": self.causes,
            "since": str(self.since),
            "agent": self.agent,
            "incident": incident.as_json(),
        }


@dataclass
class History:
    metric: Metric
    agent: str | None = None
    alerts: list[Alert] = field(default_factory=list)
    incidents: list[Incident] = field(default_factory=list)
    last_healthy_day: date | None = None
    last_healthy_value: float | None = None

    @property
    def open_alert(self) -> Alert | None:
        """The latest alert, unless a healthy day has followed it."""
        if not self.alerts or (self.last_healthy_day or date.min) > self.alerts[-1].day:
            return None
        return self.alerts[-1]

    def note_alert(self, day: date, value: float, baseline: float | None) -> Alert:
        if not self.open_alert:
            self.incidents.append(Incident(day, day))
        incident = self.incidents[-1]
        incident.until = day
        self.alerts.append(
            Alert(day, self.metric, value, baseline, incident.since, [], self.agent, incident)
        )
        return self.alerts[-1]

    def note_healthy(self, day: date, value: float) -> None:
        if self.open_alert:
            self.incidents[-1].recovered_on, self.incidents[-1].recovered_value = day, value
        self.last_healthy_day, self.last_healthy_value = day, value
