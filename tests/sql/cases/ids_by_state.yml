given:
  run_states: [{state: closed, is_conflict: true}, {state: closed, is_conflict: false}, {state: swept}]
expect: [{state: closed, ids: 2, conflicts: 1}, {state: swept, ids: 1, conflicts: 0}]
