description: Which agents have runs, and when, over the whole history.
grain: [agent]
columns:
  agent: {type: varchar, description: "The agent, or `unknown`."}
  runs: {type: bigint, description: The weighted run count.}
  first_finished_at: {type: timestamp, description: The earliest finish.}
  last_finished_at: {type: timestamp, description: The latest finish.}
  has_workspaces: {type: boolean, description: "The agent has Switchboard runs, which alone record workspaces."}
  has_reviews: {type: boolean, description: The agent has a review.}
