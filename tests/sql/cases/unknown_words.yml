given:
  vocabulary: [{vocabulary: severity, word: nit}, {vocabulary: surface, word: slack}]
  word_counts:
    - {vocabulary: severity, word: nit, occurrences: 5}
    - {vocabulary: severity, word: slack, occurrences: 1}
    - {vocabulary: surface, word: teams, occurrences: 1}
    - {vocabulary: surface, word: teams, occurrences: 2}
expect:
  - {vocabulary: severity, word: slack, occurrences: 1}
  - {vocabulary: surface, word: teams, occurrences: 3}
