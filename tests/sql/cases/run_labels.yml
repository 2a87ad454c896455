given:
  run_states: [{run_id: r, event_id: 1}, {run_id: s, event_id: 4}, {run_id: waiting}]
  linked_closes:
    - {run_id: r, event_id: 1, is_final: true}
    - {run_id: r, event_id: 2, is_final: true}
    - {run_id: waiting, event_id: 3, is_final: false}
  run_observations:
    - {run_id: merged, event_id: 1, arrival: 1, labels: [{name: team, value: first}, {name: tier, value: kept}]}
    - {run_id: r, event_id: 2, arrival: 2, labels: [{name: team, value: later}]}
    - {run_id: waiting, event_id: 3, labels: [{name: team, value: x}]}
  resolved_runs: [{run_id: r, default_labels: [{name: version, value: usual}]}]
  run_defaults:
    - {run_id: r, name: team, value: given}
    - {run_id: r, name: version, value: given}
    - {run_id: r, name: agent, value: no label}
  runs: [{run_id: r}, {run_id: s, repository: acme/api}]
  label_rules:
    - {place: 0, name: team, value: no model, model: "%"}
    - {place: 1, name: team, value: first rule, repository: "acme/%", model: not recorded}
    - {place: 2, name: team, value: second rule}
expect:
  - {run_id: r, name: team, value: later, source: run}
  - {run_id: r, name: tier, value: kept, source: run}
  - {run_id: r, name: version, value: given, source: run}
  - {run_id: s, name: team, value: first rule, source: rule}
