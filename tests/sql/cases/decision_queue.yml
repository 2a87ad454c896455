given:
  flow_settings: [{clock_at: 2026-10-10}]
  tasks:
    - {task_id: a, category: todo, is_done: false}
    - {task_id: b, category: blocked, is_done: false}
    - {task_id: done, category: done, is_done: true}
    - {task_id: dropped, category: cancelled, is_done: false}
  raw_decisions:
    - {id: future, task_id: a, state: open, asked_at: 2026-10-11}
    - {id: old, task_id: b, state: open, asked_at: 2026-10-09, question: Which, options: this or that, asked_by: u}
    - {id: answered, task_id: a, state: answered, asked_at: 2026-10-01}
    - {id: moot, task_id: done, state: open, asked_at: 2026-10-01}
    - {id: dropped, task_id: dropped, state: open, asked_at: 2026-10-01}
expect:
  - {decision_id: old, task_id: b, position: 1, asked_at: 2026-10-09, decision_wait_minutes: 1440, question: Which, options: this or that, asked_by: u}
  - {decision_id: future, task_id: a, position: 2, asked_at: 2026-10-11, decision_wait_minutes: 0}
