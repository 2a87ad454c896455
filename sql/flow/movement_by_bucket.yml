description: Rework and throughput in each bucket (the time between two samples).
grain: [project_id, sample_at]
columns:
  project_id: {type: varchar, description: The project.}
  sample_at: {type: timestamp, description: The end of the bucket.}
  rework_events: {type: bigint, description: "Reopened tasks, rejected reviews and reverted pull requests."}
  total_transitions: {type: bigint, description: The number of status transitions.}
  rate: {type: double, description: "Rework events per transition. Can exceed 1, and is null without transitions."}
  completions: {type: bigint, description: "Transitions into `done` from another category."}
audits:
  reconciles:
    description: Every transition of the window is in one bucket.
    query: |
      select coalesce(sum(total_transitions), 0) as built, (select count(*) from window_events where is_transition) as expected
      from movement_by_bucket
      having built <> expected
