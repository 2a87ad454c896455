description: >
  Values that this release does not recognise and replaces with a catch-all, and optional measures that
  were not usable numbers. Their runs are still counted.
grain: [vocabulary, word]
columns:
  vocabulary: {type: varchar, description: "The vocabulary, or `unreadable_measure`."}
  word: {type: varchar, description: "The unknown value, or the unreadable field's name."}
  occurrences: {type: bigint, description: The number of occurrences in the loaded events.}
audits:
  all_words_known:
    description: Each unknown word and unreadable measure, with its count.
    severity: warn
    query: |
      select format('unknown {} "{}" × {}', replace(vocabulary, '_', ' '), word, occurrences) as finding
      from unknown_words
      order by occurrences desc, vocabulary, word
