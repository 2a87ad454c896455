description: Each observation with its merged run, ranked. `run_states` picks the close that counts.
added_in: 5
published: false
rows_from: [run_observations]
grain: [event_id]
columns:
  run_id: {type: varchar, description: "The run, after any merge."}
  event_id: {type: bigint, description: The row of `run_observations`.}
  producer: {type: varchar, description: "The producer, such as `codex`."}
  place: {type: bigint, description: "The rank among the run's closes, from 1."}
  kind: {type: varchar, description: "`terminal` with an outcome, else `provisional`."}
  is_final: {type: boolean, description: No later event can change this ending.}
  outcome: {type: varchar, description: Null until the run ends.}
  stated_finish_at: {type: timestamp, description: "The reported finish, or else the run's last activity."}
  finished_at: {type: timestamp, description: "`stated_finish_at`, or else the file's modification time."}
  deadline_at: {type: timestamp, description: "Six hours after the last activity, or the end of the wait for a parent span."}
