given:
  vocabulary: [{vocabulary: severity, word: nit}, {vocabulary: surface, word: slack}]
  raw_closes:
    - {finding_severities: [nit, huge, null], channel: "Slack:C1", unreadable_measures: [stepCount]}
    - {channel: "teams:1", frictions: [{category: jam, count: 1, duration_ms: 1}]}
  raw_run_points: [{surface: teams}]
expect:
  - {vocabulary: severity, word: huge, occurrences: 1}
  - {vocabulary: surface, word: teams, occurrences: 2}
  - {vocabulary: friction, word: jam, occurrences: 1}
  - {vocabulary: unreadable_measure, word: stepCount, occurrences: 1}
