given:
  run_states: [{run_id: r, event_id: 1}, {run_id: waiting}]
  run_observations:
    - {run_id: r, is_final: true, arrival: 1, labels: [{name: team, value: first}, {name: tier, value: kept}]}
    - {run_id: r, is_final: true, arrival: 2, labels: [{name: team, value: later}]}
    - {run_id: waiting, is_final: false, labels: [{name: team, value: x}]}
  resolved_runs: [{run_id: r, default_labels: [{name: version, value: usual}]}]
  run_defaults:
    - {run_id: r, name: team, value: given}
    - {run_id: r, name: version, value: given}
    - {run_id: r, name: agent, value: no label}
expect:
  - {run_id: r, name: team, value: later}
  - {run_id: r, name: tier, value: kept}
  - {run_id: r, name: version, value: given}
