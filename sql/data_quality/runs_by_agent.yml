description: Which agents have runs, and when, over the whole history.
grain: [agent]
columns:
  agent: {type: varchar, description: "The agent, or `unknown`."}
  runs: {type: bigint, description: "Runs, weighted."}
  first_finished_at: {type: timestamp, description: The earliest finish.}
  last_finished_at: {type: timestamp, description: The latest finish.}
  has_workspaces: {type: boolean, description: "It has runs of Switchboard's, which alone records them."}
  has_reviews: {type: boolean, description: It has given a verdict.}
