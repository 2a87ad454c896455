given:
  scoped_verdicts:
    - {completed_at: "2026-10-01 01:00:00", state: delivered}
    - {completed_at: "2026-10-01 23:00:00", state: delivered}
    - {completed_at: 2026-10-02, state: waiting}
expect: [{day: 2026-10-01, state: delivered, verdicts: 2}, {day: 2026-10-02, state: waiting, verdicts: 1}]
