"""Alert on days without runs and on quarantined events, so missing data never looks healthy."""

from collections.abc import Mapping
from datetime import date
from statistics import median_low
from typing import Final

from pipelines.report.alerts.causes import MAX_CAUSES
from pipelines.report.alerts.findings import BASELINE_DAYS, Cause, History
from pipelines.report.alerts.shares import MIN_BASELINE_DAYS
from pipelines.report.figures import Rows, group_rows, total
from pipelines.report.scope import ONE_DAY

NO_RUNS: Final = "noRuns"
QUARANTINED_SHARE: Final = "quarantinedShare"
MIN_USUAL_RUNS = 10
RECOVERED_SHARE_OF_RUNS = 0.5
MIN_QUARANTINED = 5
MIN_QUARANTINED_SHARE = 0.02


def watch_for_silence(
    runs: Mapping[date, int], last_day: date, today: date, agent: str | None = None
) -> History:
    """Alert on complete days with no run. The baseline is the same weekday's, once there is one."""
    history = History(NO_RUNS, agent)
    day, usual_until = min(runs, default=today), 0
    earlier: list[tuple[date, int]] = []
    while day <= last_day:
        count, past = runs.get(day, 0), earlier[max(usual_until - BASELINE_DAYS, 0) : usual_until]
        same_weekday = [n for other, n in past if other.weekday() == day.weekday()]
        usual = median_low(same_weekday or [n for _, n in past] or [0])
        is_back = count >= RECOVERED_SHARE_OF_RUNS * usual
        if count and (is_back or day < today):
            history.note_no_alert(day, count, is_near_usual=is_back)
        elif day < today and len(past) >= MIN_BASELINE_DAYS and usual >= MIN_USUAL_RUNS:
            history.note_alert(day, 0, usual)
        earlier.append((day, count))
        # Silent days join the baseline only after the incident, so quiet weekends are learnt.
        usual_until = usual_until if history.open_alert else len(earlier)
        day += ONE_DAY
    return history


def watch_quarantine(loads: Rows) -> History:
    """Alert when too many new events are quarantined, in one load or in a day's loads together."""
    history = History(QUARANTINED_SHARE)
    healthy: list[Rows] = []
    bad_loads: dict[str, Rows] = {}  # By the first day of their incident.
    for day, of_day in sorted(group_rows(loads, "day").items()):
        candidates = [of_day, *([load] for load in of_day)]
        enough = [c for c in candidates if total(c, "quarantined") >= MIN_QUARANTINED]
        worst = max(enough, key=_bad_share, default=[])
        usual = [load for earlier in healthy[-BASELINE_DAYS:] for load in earlier]
        if _bad_share(worst) >= MIN_QUARANTINED_SHARE:
            alert = history.note_alert(day, _bad_share(worst), _bad_share(usual) if usual else None)
            alert["causes"] = _main_causes(worst)[:1]
            bad_loads.setdefault(alert["since"], []).extend(worst)
        elif total(of_day, "accepted") and _bad_share(of_day) < MIN_QUARANTINED_SHARE:
            is_back = _bad_share(of_day) - _bad_share(usual) < MIN_QUARANTINED_SHARE / 2
            history.note_no_alert(day, _bad_share(of_day), is_near_usual=is_back)
            if not history.open_alert:
                healthy.append(of_day)
    for incident in history.incidents:
        incident["causes"] = _main_causes(bad_loads[incident["from"]])[:MAX_CAUSES]
    return history


def _bad_share(loads: Rows) -> float:
    bad = total(loads, "quarantined")
    return bad / (bad + total(loads, "accepted")) if bad else 0.0


def _main_causes(loads: Rows) -> list[Cause]:
    """Rank the loads' main causes, omitting any with too few events to raise an alert."""
    by_cause = group_rows([load for load in loads if load["quarantined"]], "main_cause")
    counts = [(total(rows, "main_cause_events"), name) for name, rows in by_cause.items()]
    quarantined = total(loads, "quarantined")
    return [
        {"kind": "quarantine", "name": name, "events": events, "share": events / quarantined}
        for events, name in sorted(counts, reverse=True)
        if events >= MIN_QUARANTINED
    ]
