"""What watching one metric over the whole history comes to."""

from dataclasses import dataclass, field
from datetime import date

from pipelines.core.json import Json


@dataclass
class Alert:
    day: date
    metric: str
    value: float
    baseline: float | None
    since: date  # The first day of its incident.
    causes: list[Json] = field(default_factory=list)
    agent: str | None = None  # None for what belongs to no agent, such as the quarantine.

    def as_json(self) -> Json:
        return {
            "day": str(self.day),
            "metric": self.metric,
            "value": self.value,
            "baseline": self.baseline,
            "causes": self.causes,
            "since": str(self.since),
            "agent": self.agent,
        }


@dataclass
class History:
    metric: str
    agent: str | None = None
    alerts: list[Alert] = field(default_factory=list)
    last_healthy_day: date | None = None
    last_healthy_value: float | None = None

    @property
    def open_alert(self) -> Alert | None:
        """The latest alert, unless a healthy day has followed it."""
        if not self.alerts or (self.last_healthy_day or date.min) > self.alerts[-1].day:
            return None
        return self.alerts[-1]

    def note_alert(self, day: date, value: float, baseline: float | None) -> Alert:
        since = self.open_alert.since if self.open_alert else day
        self.alerts.append(Alert(day, self.metric, value, baseline, since, agent=self.agent))
        return self.alerts[-1]

    def note_healthy(self, day: date, value: float) -> None:
        self.last_healthy_day, self.last_healthy_value = day, value
