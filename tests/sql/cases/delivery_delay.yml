given:
  scoped_verdicts: [{state: delivered, waited_ms: 10}, {state: delivered, waited_ms: 30}, {state: waiting, waited_ms: 99}]
expect: [{p50_ms: 10, p95_ms: 30}]
