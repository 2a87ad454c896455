given:
  raw_statuses:
    - {project_id: flagged, name: Shipped, category: done, sort_order: 1, is_completed: true}
    - {project_id: flagged, name: QA, sort_order: 2, is_approval_ready: true}
    - {project_id: flagged, name: Review, sort_order: 3}
    - {project_id: given, name: Released, category: done, sort_order: 1}
    - {project_id: given, name: Closed, sort_order: 2}
    - {project_id: given, name: Code Review, sort_order: 3, is_approval_ready: false}
    - {project_id: sorted, name: Cancelled, sort_order: 11}
    - {project_id: sorted, name: On Hold, sort_order: 12}
    - {project_id: sorted, name: Live, sort_order: 10}
    - {project_id: sorted, name: Done, sort_order: 9}
    - {project_id: tool, name: Icebox, category: in_progress}
  raw_export_statuses:
    - {project_id: tool, name: Groomed, category: todo}
    - {project_id: tool, name: Icebox, category: todo}
    - {project_id: tool, name: Live, category: done}
  raw_tasks: [{project_id: tool, status: Groomed}, {project_id: tool, status: Live}, {project_id: bare, status: Closed}, {project_id: bare, status: To Do}, {project_id: bare, status: In Review}]
  raw_flow_events: [{project_id: bare, from_status: Blocked, to_status: Cancelled}, {project_id: bare}]
expect:
  - {project_id: flagged, status_key: shipped, category: done, is_done: true, is_approval_ready: false, is_known: true, is_from_tool: false}
  - {project_id: flagged, status_key: qa, category: in_progress, is_done: false, is_approval_ready: true, is_known: true, is_from_tool: false}
  - {project_id: sorted, status_key: live, category: in_progress, is_done: true, is_approval_ready: false, is_known: false, is_from_tool: false}
  - {project_id: sorted, status_key: done, category: done, is_done: false, is_approval_ready: false, is_known: true, is_from_tool: false}
  - {project_id: bare, status_key: closed, category: done, is_done: true, is_approval_ready: false, is_known: true, is_from_tool: false}
  - {project_id: bare, status_key: to do, category: todo, is_done: false, is_approval_ready: false, is_known: true, is_from_tool: false}
  - {project_id: bare, status_key: blocked, category: blocked, is_done: false, is_approval_ready: false, is_known: true, is_from_tool: false}
  - {project_id: bare, status_key: cancelled, category: cancelled, is_done: false, is_approval_ready: false, is_known: true, is_from_tool: false}
  - {project_id: bare, status_key: in review, category: in_progress, is_done: false, is_approval_ready: true, is_known: true, is_from_tool: false}
  - {project_id: flagged, status_key: review, category: in_progress, is_done: false, is_approval_ready: false, is_known: true, is_from_tool: false}
  - {project_id: given, status_key: released, category: done, is_done: true, is_approval_ready: false, is_known: true, is_from_tool: false}
  - {project_id: given, status_key: closed, category: done, is_done: false, is_approval_ready: false, is_known: true, is_from_tool: false}
  - {project_id: given, status_key: code review, category: in_progress, is_done: false, is_approval_ready: true, is_known: true, is_from_tool: false}
  - {project_id: sorted, status_key: cancelled, category: cancelled, is_done: false, is_approval_ready: false, is_known: true, is_from_tool: false}
  - {project_id: sorted, status_key: on hold, category: blocked, is_done: false, is_approval_ready: false, is_known: true, is_from_tool: false}
  - {project_id: tool, status_key: groomed, category: todo, is_done: false, is_approval_ready: false, is_known: false, is_from_tool: true}
  - {project_id: tool, status_key: icebox, category: in_progress, is_done: false, is_approval_ready: false, is_known: true, is_from_tool: true}
  - {project_id: tool, status_key: live, category: done, is_done: true, is_approval_ready: false, is_known: false, is_from_tool: true}
