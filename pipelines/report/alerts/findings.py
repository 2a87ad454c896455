"""What watching one metric over the whole history comes to."""

from dataclasses import dataclass, field
from datetime import date

from pipelines.report.shapes.alerts import Cause, Metric, ReportedAlert, ReportedIncident

# A change that has lasted this long may be a decision, which must not be an incident for ever.
DAYS_TO_BECOME_USUAL = 7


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
    is_near_usual: bool = True  # Of the last healthy day, which may only be too small to judge.
    _improved_days: int = 0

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
        incident.until, self._improved_days = day, 0
        self.alerts.append(
            Alert(day, self.metric, value, baseline, incident.since, [], self.agent, incident)
        )
        return self.alerts[-1]

    def note_healthy(self, day: date, value: float, *, is_near_usual: bool = True) -> None:
        """End any open incident: as recovered if the value is near the usual, else as the usual."""
        if self.open_alert:
            incident = self.incidents[-1]
            incident.recovered_on, incident.recovered_value = day, value
            incident.is_new_usual = not is_near_usual
        self.last_healthy_day, self.last_healthy_value = day, value
        self.is_near_usual = is_near_usual

    def note_no_alert(self, day: date, value: float, *, is_near_usual: bool) -> None:
        """A complete day without an alert. An incident outlasts days that are merely better."""
        self._improved_days += 1
        if is_near_usual or not self.open_alert or self._improved_days >= DAYS_TO_BECOME_USUAL:
            self.note_healthy(day, value, is_near_usual=is_near_usual)
