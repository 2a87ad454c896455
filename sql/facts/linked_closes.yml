description: >
  Each close or sighting with the run that it is linked to. `run_states` picks the one that counts.
added_in: 5
published: false
rows_from: [run_observations]
grain: [event_id]
columns:
  run_id: {type: varchar, description: "The run, after any merge."}
  event_id: {type: bigint, description: The row of `run_observations`.}
  producer: {type: varchar, description: Whose format it came in.}
  place: {type: bigint, description: "Its rank among the run's closes, from 1."}
  kind: {type: varchar, description: "`terminal` when it has an outcome, else `provisional`."}
  is_final: {type: boolean, description: Nothing that follows can change this ending.}
  outcome: {type: varchar, description: Null while the run has not ended.}
  stated_finish_at: {type: timestamp, description: "The run's finish if this close counts, or its last sign of life."}
  finished_at: {type: timestamp, description: "The same, or else its file's modification time."}
  deadline_at: {type: timestamp, description: "Six hours after the last sign of life, or when waiting for a parent span ends."}
