description: >
  Cumulative flow and the review queue: the tasks now in the project, by where they were at each
  sample.
grain: [project_id, sample_at]
columns:
  project_id: {type: varchar, description: The project.}
  sample_at: {type: timestamp, description: The sample.}
  todo: {type: bigint, description: Tasks in this category.}
  in_progress: {type: bigint, description: Tasks in this category.}
  blocked: {type: bigint, description: Tasks in this category.}
  done: {type: bigint, description: Tasks in this category.}
  cancelled: {type: bigint, description: Tasks in this category.}
  review_depth: {type: bigint, description: Those in an approval-ready status.}
  average_review_age_hours: {type: double, description: Since their spell in review began.}
  max_review_age_hours: {type: double, description: The longest of those.}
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
