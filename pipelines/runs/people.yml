people:
  description: >
    The rows of `people.csv`: one for each person and period. Other columns of that file are never
    stored, and a person who was forgotten has no row.
  added_in: 5
  grain: [id, from_at]
  columns:
    id: {type: varchar, description: "The person's id, which is the `requester` of all their runs."}
    name: {type: varchar, description: The name that reports show.}
    aliases: {type: "varchar[]", description: "All of the person's ids, including `id`, in lower case."}
    from_on: {type: date, description: The first day of the period; null if it has none.}
    to_on: {type: date, description: The last day of the period; null if it has none.}
    from_at: {type: timestamp, description: "When the first day begins in the report's time zone, as UTC."}
    until_at: {type: timestamp, description: "When the last day ends in the report's time zone, as UTC."}
    plan: {type: varchar, description: The person's subscription plan.}
    labels: {type: "map(varchar, varchar)", description: "The labels of the person's runs in this period, such as `team`."}

plans:
  description: The subscriptions in `[plans]`.
  added_in: 5
  grain: [plan]
  columns:
    plan: {type: varchar, description: The plan's name in lower case.}
    dollars_a_month: {type: double, description: The fee for one person.}
    agents: {type: "varchar[]", description: The agents whose runs the plan covers.}

label_rules:
  description: Each label that a `[[labels]]` rule sets. A pattern is for LIKE, and null matches every run.
  published: false
  added_in: 5
  grain: [place, name]
  columns:
    place: {type: integer, description: The rule's position. The first matching rule wins.}
    name: {type: varchar, description: The label.}
    value: {type: varchar, description: The label's value.}
    agent: {type: varchar, description: The pattern for the agent.}
    model: {type: varchar, description: The pattern for the main model.}
    repository: {type: varchar, description: The pattern for the repository.}
    requester: {type: varchar, description: The pattern for the requester.}
    surface: {type: varchar, description: The pattern for the surface.}
    producer: {type: varchar, description: The pattern for the producer.}
