description: The window's verdicts by the day of their finish and their state.
grain: [day, state]
columns:
  day: {type: date, description: The UTC day.}
  state: {type: varchar, description: The state., tests: [{accepted_values: [delivered, waiting, refused, expired]}]}
  verdicts: {type: bigint, description: How many.}
audits:
  reconciles:
    description: They add up to the verdicts in the window.
    query: |
      select coalesce(sum(verdicts), 0) as built, (select count(*) from scoped_verdicts) as expected
      from verdicts_by_day
      having built <> expected
