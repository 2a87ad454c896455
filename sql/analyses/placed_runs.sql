{% from "work.sql" import with_pull_requests with context %}
-- `run_work` for a report's runs.
{{ with_pull_requests(ref('scoped_runs'), "run.run_id, run.weight, run.cost_usd") }}
