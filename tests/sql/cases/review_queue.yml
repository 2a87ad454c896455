given:
  flow_settings: [{clock_at: 2026-10-10}]
  tasks:
    - {task_id: by_status, category: in_progress, is_approval_ready: true, is_done: false, created_at: 2026-10-01, deadline_at: 2026-10-12}
    - {task_id: by_link, category: in_progress, is_approval_ready: false, is_done: false, pr_link: x, created_at: 2026-10-01, deadline_at: 2026-10-12}
    - {task_id: no_event, category: in_progress, is_approval_ready: true, is_done: false, created_at: "2026-10-09 23:00:00", deadline_at: 2026-10-11}
    - {task_id: done, category: in_progress, is_approval_ready: false, is_done: true, pr_link: x, created_at: 2026-10-01, deadline_at: 2026-10-02}
    - {task_id: dropped, category: cancelled, is_approval_ready: true, is_done: false, pr_link: x}
    - {task_id: lost_event, category: in_progress, is_approval_ready: true, is_done: false, created_at: 2026-10-09, deadline_at: 2026-10-13}
  task_stretches:
    - {task_id: dropped}
    - {task_id: lost_event, in_review_since_at: 2026-10-10, is_in_review_since_creation: false, is_in_review_since_missing_move: true}
    - {task_id: by_status, ended_at: 2026-10-03, in_review_since_at: 2026-10-02, is_in_review_since_creation: false, is_in_review_since_missing_move: false}
    - {task_id: by_status, in_review_since_at: 2026-10-09, is_in_review_since_creation: false, is_in_review_since_missing_move: false}
    - {task_id: by_link, is_in_review_since_creation: false, is_in_review_since_missing_move: false}
    - {task_id: no_event, in_review_since_at: "2026-10-09 23:00:00", is_in_review_since_creation: true}
    - {task_id: done, is_in_review_since_creation: false, is_in_review_since_missing_move: false}
  pull_request_events:
    - {task_id: by_link, type: PR_OPENED, occurred_at: 2026-10-02}
    - {task_id: by_link, type: PR_OPENED, occurred_at: 2026-10-08}
    - {task_id: by_link, type: PR_MERGED, occurred_at: 2026-10-09}
expect:
  - {task_id: no_event, position: 1, review_wait_minutes: 60, is_wait_from_creation: true}
  - {task_id: by_link, position: 2, review_wait_minutes: 2880, is_wait_from_creation: false}
  - {task_id: by_status, position: 3, review_wait_minutes: 1440, is_wait_from_creation: false}
  - {task_id: lost_event, position: 4, review_wait_minutes: 1440, is_wait_from_creation: true}
