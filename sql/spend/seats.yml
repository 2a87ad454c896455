description: Each plan that `people.csv` gives a person, for each of the person's periods.
added_in: 5
rows_from: [people]
grain: [person, plan, from_at]
columns:
  person: {type: varchar, description: The person's id., tests: [not_null]}
  plan: {type: varchar, description: The plan's name in lower case., tests: [not_null]}
  from_at: {type: timestamp, description: When the period begins.}
  until_at: {type: timestamp, description: When the period ends.}
  dollars_a_month: {type: double, description: "The fee; null if `[plans]` does not have the plan."}
  agents: {type: "varchar[]", description: The agents whose runs the plan covers.}
  labels: {type: "map(varchar, varchar)", description: The person's labels in this period.}
