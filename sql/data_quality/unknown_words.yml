description: >
  Words that this release does not know and read as a catch-all, and optional measures that were no
  usable number. Neither costs a run.
grain: [vocabulary, word]
columns:
  vocabulary: {type: varchar, description: "The vocabulary, or `unreadable_measure`."}
  word: {type: varchar, description: "The word as it came, or the measure's field."}
  occurrences: {type: bigint, description: How often it stands in the loaded events.}
audits:
  all_words_known:
    description: Each unknown word and unreadable measure, with its count.
    severity: warn
    query: |
      select format('unknown {} "{}" × {}', replace(vocabulary, '_', ' '), word, occurrences) as finding
      from unknown_words
      order by occurrences desc, vocabulary, word
