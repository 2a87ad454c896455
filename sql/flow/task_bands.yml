description: >
  Cumulative flow and review backlog. Counts the project's current tasks by their status category at
  each sample.
grain: [project_id, sample_at]
columns:
  project_id: {type: varchar, description: The project.}
  sample_at: {type: timestamp, description: The sample's time.}
  todo: {type: bigint, description: Tasks to do.}
  in_progress: {type: bigint, description: Tasks in progress.}
  blocked: {type: bigint, description: Tasks in a blocked status.}
  done: {type: bigint, description: Done tasks.}
  cancelled: {type: bigint, description: Cancelled tasks.}
  review_depth: {type: bigint, description: Tasks in an approval-ready status.}
  average_review_age_hours: {type: double, description: The mean hours that those tasks had been in review.}
  max_review_age_hours: {type: double, description: The most hours that a task had been in review.}
audits:
  reconciles:
    description: At every sample the bands add up to the tasks that existed.
    query: |
      select project_id, sample_at, todo + in_progress + blocked + done + cancelled as built, (
          select count(*) from raw_tasks
          where raw_tasks.project_id = task_bands.project_id and raw_tasks.created_at <= task_bands.sample_at
      ) as expected
      from task_bands
      where built <> expected
