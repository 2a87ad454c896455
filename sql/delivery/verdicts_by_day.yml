description: The number of verdicts in the window, by finish day and delivery state.
grain: [day, state]
columns:
  day: {type: date, description: The UTC day.}
  state: {type: varchar, description: The delivery state., tests: [{accepted_values: [delivered, waiting, refused, expired]}]}
  verdicts: {type: bigint, description: The number of verdicts.}
audits:
  reconciles:
    description: The daily counts add up to the verdicts in the window.
    query: |
      select coalesce(sum(verdicts), 0) as built, (select count(*) from scoped_verdicts) as expected
      from verdicts_by_day
      having built <> expected
