select vocabulary, word, sum(occurrences)::bigint as occurrences
from {{ ref('word_counts') }}
anti join {{ ref('vocabulary') }} as known using (vocabulary, word)
group by vocabulary, word
