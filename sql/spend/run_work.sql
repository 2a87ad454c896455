{% from "work.sql" import with_pull_requests with context %}
select run_id, pull_repository, pull_number, fate, unknown_reason
from ({{ with_pull_requests(ref('runs'), "run.run_id") }}) as placed
