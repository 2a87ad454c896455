"""Missing data must not pass for good health."""

from collections.abc import Mapping
from datetime import date
from statistics import median_low
from typing import Final

from pipelines.report.alerts.causes import MOST_CAUSES
from pipelines.report.alerts.findings import BASELINE_DAYS, Cause, History
from pipelines.report.alerts.shares import FEWEST_BASELINE_DAYS
from pipelines.report.figures import Rows, group_rows, total
from pipelines.report.scope import ONE_DAY

NO_RUNS: Final = "noRuns"
QUARANTINED_SHARE: Final = "quarantinedShare"
FEWEST_USUAL_RUNS = 10
RECOVERED_SHARE_OF_RUNS = 0.5
FEWEST_QUARANTINED = 5
LEAST_QUARANTINED_SHARE = 0.02


def watch_for_silence(
    runs: Mapping[date, int], last_day: date, today: date, agent: str | None = None
) -> History:
    """Complete days without a run. The usual number is that of the weekday, once there is one."""
    history = History(NO_RUNS, agent)
    day, usual_until = min(runs, default=today), 0
    earlier: list[tuple[date, int]] = []
    while day <= last_day:
        count, known = runs.get(day, 0), earlier[max(usual_until - BASELINE_DAYS, 0) : usual_until]
        alike = [n for other, n in known if other.weekday() == day.weekday()]
        usual = median_low(alike or [n for _, n in known] or [0])
        is_back = count >= RECOVERED_SHARE_OF_RUNS * usual
        if count and (is_back or day < today):
            history.note_no_alert(day, count, is_near_usual=is_back)
        elif day < today and len(known) >= FEWEST_BASELINE_DAYS and usual >= FEWEST_USUAL_RUNS:
            history.note_alert(day, 0, usual)
        earlier.append((day, count))
        # A silence is left out while it lasts. Afterwards it counts, so quiet weekends are learnt.
        usual_until = usual_until if history.open_alert else len(earlier)
        day += ONE_DAY
    return history


def watch_quarantine(loads: Rows) -> History:
    """A load, or a day's small loads together, of whose new events too many were bad."""
    history = History(QUARANTINED_SHARE)
    healthy: list[Rows] = []
    bad_loads: dict[str, Rows] = {}  # By the first day of their incident.
    for day, of_day in sorted(group_rows(loads, "day").items()):
        candidates = [of_day, *([load] for load in of_day)]
        enough = [c for c in candidates if total(c, "quarantined") >= FEWEST_QUARANTINED]
        worst = max(enough, key=_bad_share, default=[])
        usual = [load for earlier in healthy[-BASELINE_DAYS:] for load in earlier]
        if _bad_share(worst) >= LEAST_QUARANTINED_SHARE:
            alert = history.note_alert(day, _bad_share(worst), _bad_share(usual) if usual else None)
            alert["causes"] = _main_causes(worst)[:1]
            bad_loads.setdefault(alert["since"], []).extend(worst)
        elif total(of_day, "accepted") and _bad_share(of_day) < LEAST_QUARANTINED_SHARE:
            is_back = _bad_share(of_day) - _bad_share(usual) < LEAST_QUARANTINED_SHARE / 2
            history.note_no_alert(day, _bad_share(of_day), is_near_usual=is_back)
            if not history.open_alert:
                healthy.append(of_day)
    for incident in history.incidents:
        incident["causes"] = _main_causes(bad_loads[incident["from"]])[:MOST_CAUSES]
    return history


def _bad_share(loads: Rows) -> float:
    bad = total(loads, "quarantined")
    return bad / (bad + total(loads, "accepted")) if bad else 0.0


def _main_causes(loads: Rows) -> list[Cause]:
    """Each load's main cause, ranked. One that fewer lines have than an alert needs is none."""
    by_cause = group_rows([load for load in loads if load["quarantined"]], "main_cause")
    counts = [(total(rows, "main_cause_events"), name) for name, rows in by_cause.items()]
    quarantined = total(loads, "quarantined")
    return [
        {"kind": "quarantine", "name": name, "events": events, "share": events / quarantined}
        for events, name in sorted(counts, reverse=True)
        if events >= FEWEST_QUARANTINED
    ]
