-- name: InsertTask :exec
INSERT INTO tasks (id, tenant_id, owner_id, revision, declared_by) VALUES (@id, @tenant_id, @owner_id, 0, @declared_by);

-- A person's task counts as saved by that person, and a team's by whichever member saved it.
-- name: InsertRevision :exec
INSERT INTO task_revisions (task_id, revision, spec, binary_spec, rules, name, kind, route, saved_by_admin)
SELECT t.id, @revision, @spec, @binary_spec, @rules, @name, @kind, @route, u.role IN ('admin', 'system') OR u.role = 'team' AND t.role = 'scheduled' AND @by_admin::boolean
FROM tasks t JOIN users u ON u.id = t.owner_id WHERE t.id = @task_id;

-- name: GetTask :one
SELECT sqlc.embed(t), sqlc.embed(v), (SELECT a.scheduled_for FROM runs a WHERE a.task_id = t.id AND provisional(a)) AS ahead_for
FROM tasks t JOIN task_revisions v ON (v.task_id, v.revision) = (t.id, t.revision)
WHERE t.id = @id AND t.owner_id = ANY(@owners::uuid[]) AND listed(t);

-- name: GetTaskWithoutSpec :one
SELECT sqlc.embed(t), v.name, v.kind, v.rules
FROM tasks t JOIN task_revisions v ON (v.task_id, v.revision) = (t.id, t.revision)
WHERE t.id = @id AND t.owner_id = ANY(@owners::uuid[]) AND listed(t);

-- name: GetTaskRevision :one
SELECT v.* FROM task_revisions v JOIN tasks t ON t.id = v.task_id
WHERE t.id = @id AND t.owner_id = ANY(@owners::uuid[]) AND v.revision = @revision;

-- name: OwnsTask :one
SELECT EXISTS (SELECT FROM tasks WHERE id = @id AND owner_id = ANY(@owners::uuid[]));

-- Whoever admits a run, or moves the schedule, holds this lock. What it guards is
-- read by a later statement, whose snapshot sees the last holder's writes.
-- name: LockTask :exec
SELECT FROM tasks WHERE id = @id AND owner_id = ANY(@owners::uuid[]) FOR NO KEY UPDATE;

-- name: ListTasks :many
SELECT sqlc.embed(t), sqlc.embed(v), (SELECT a.scheduled_for FROM runs a WHERE a.task_id = t.id AND provisional(a)) AS ahead_for
FROM tasks t JOIN task_revisions v ON (v.task_id, v.revision) = (t.id, t.revision)
WHERE t.owner_id = @owner_id AND listed(t)
  AND (t.created_at, t.id) < (@before::timestamptz, @before_id::uuid)
  AND (sqlc.narg(only_ids)::uuid[] IS NULL OR t.id = ANY(sqlc.narg(only_ids)::uuid[]))
  AND (sqlc.narg(group_id)::uuid IS NULL OR t.group_id = sqlc.narg(group_id))
  AND NOT (@exclude_built_in::boolean AND t.declared_by IS NOT DISTINCT FROM 'host')
  AND (@kind::text = '' OR v.kind = @kind)
  AND (@status::text = '' OR (t.pause_reason IS NULL) = (@status = 'ACTIVE'))
  AND (cardinality(@words::text[]) = 0 OR concat_ws(' ', v.name, v.spec ->> 'description') ~ ALL(@words))
ORDER BY t.created_at DESC, t.id DESC
LIMIT @page_size;

-- name: UpdateTask :exec
UPDATE tasks
SET group_id = @group_id, revision = @revision, pause_reason = @pause_reason, next_run_at = @next_run_at,
    due_at = @due_at, execution_count = @execution_count, failure_streak = @failure_streak,
    deleted_at = @deleted_at, skipped_since = @skipped_since, paused_until = @paused_until, updated_at = clock_timestamp()
WHERE id = @id;

-- Each tenant with something due gets an equal share of the batch.
-- name: LockDueTasks :many
WITH busy AS (
    SELECT id FROM tenants
    WHERE EXISTS (SELECT FROM tasks WHERE tenant_id = tenants.id AND due_at <= now())
)
SELECT due.id::uuid FROM busy CROSS JOIN LATERAL (
    SELECT id FROM tasks
    WHERE tenant_id = busy.id AND due_at <= now()
    ORDER BY due_at
    LIMIT greatest(1, sqlc.arg(batch)::integer / greatest(1, (SELECT count(*) FROM busy)))
    FOR NO KEY UPDATE SKIP LOCKED
) due;

-- name: GetDueTasks :many
WITH due AS MATERIALIZED (
    SELECT id, tenant_id, owner_id, revision, next_run_at, execution_count, exhausted_until, skipped_since, skips_reported_at
    FROM tasks WHERE id = ANY(@ids::uuid[]) AND due_at IS NOT NULL
)
SELECT t.id, t.tenant_id, t.owner_id, t.revision, t.next_run_at, t.execution_count, t.exhausted_until, t.skipped_since, t.skips_reported_at,
       (t.owner_id IN (SELECT id FROM accounts WHERE effectively_enabled AND id = ANY(array(SELECT DISTINCT owner_id FROM due))))::boolean AS effectively_enabled,
       v.rules::text AS stored_rules
FROM due t JOIN task_revisions v ON (v.task_id, v.revision) = (t.id, t.revision);

-- Go's zero time and the empty string stand for NULL.
-- name: AdvanceTasks :exec
UPDATE tasks t
SET next_run_at = nullif(a.next_run_at, '0001-01-01Z'), due_at = nullif(a.due_at, '0001-01-01Z'),
    execution_count = t.execution_count + a.fired, pause_reason = nullif(a.pause_reason, ''),
    skipped_since = nullif(a.skipped_since, '0001-01-01Z'), skips_reported_at = nullif(a.skips_reported_at, '0001-01-01Z')
FROM (
    SELECT unnest(@ids::uuid[]) AS id, unnest(@next_run_ats::timestamptz[]) AS next_run_at,
           unnest(@due_ats::timestamptz[]) AS due_at, unnest(@fired::integer[]) AS fired,
           unnest(@pause_reasons::text[]) AS pause_reason, unnest(@skipped_sinces::timestamptz[]) AS skipped_since,
           unnest(@skips_reported_ats::timestamptz[]) AS skips_reported_at
) a
WHERE t.id = a.id;

-- name: NextDue :one
SELECT clock_timestamp()::timestamptz AS now,
       coalesce(min(first.due_at), '0001-01-01Z')::timestamptz AS at
FROM tenants CROSS JOIN LATERAL (
    SELECT due_at FROM tasks WHERE tenant_id = tenants.id AND due_at IS NOT NULL ORDER BY due_at LIMIT 1
) first;

-- name: LockFreeTasks :many
SELECT id FROM tasks WHERE id = ANY(@ids::uuid[]) FOR NO KEY UPDATE SKIP LOCKED;

-- A slot counts toward max_executions when it is fired. This takes back those of which every run was skipped after all.
-- name: UncountSlots :many
UPDATE tasks t SET execution_count = greatest(0, t.execution_count - skipped.slots)
FROM (
    SELECT r.task_id, count(DISTINCT r.scheduled_for) AS slots FROM runs r
    WHERE r.id = ANY(@run_ids::uuid[]) AND r.trigger_source = 'SCHEDULED' AND NOT EXISTS (
        SELECT FROM runs other WHERE other.task_id = r.task_id AND other.scheduled_for = r.scheduled_for AND other.status <> 'SKIPPED')
    GROUP BY r.task_id
) skipped
WHERE t.id = skipped.task_id
RETURNING t.id, t.owner_id, (listed(t) AND t.pause_reason IS NOT DISTINCT FROM 'max_executions')::boolean AS at_limit;

-- Nodes that finish a slot at the same moment take turns here, so that the last sees what the others did.
-- name: LockFailureStreaks :many
SELECT id FROM tasks WHERE id = ANY(@ids::uuid[]) AND (failure_streak > 0 OR owes_recovery) ORDER BY id FOR NO KEY UPDATE;

-- A monitor has not recovered while an earlier slot still waits for its ping, since that slot is about to fail.
-- name: EndFailureStreaks :many
UPDATE tasks SET failure_streak = 0, owes_recovery = ended.early
FROM (
    SELECT r.task_id, bool_or(EXISTS (
        SELECT FROM runs w
        WHERE w.task_id = r.task_id AND w.finished_at IS NULL AND w.ping_by IS NOT NULL AND w.started_at IS NULL AND w.scheduled_for < r.scheduled_for)) AS early
    FROM runs r
    WHERE r.id = ANY(@succeeded::uuid[]) AND r.task_id = ANY(@task_ids::uuid[])
      AND NOT EXISTS (SELECT FROM sibling_runs s WHERE s.run_id = r.id AND (s.finished_at IS NULL OR s.failure_stands))
    GROUP BY r.task_id
) ended
WHERE tasks.id = ANY(@task_ids::uuid[]) AND tasks.id = ended.task_id
RETURNING tasks.id, tasks.owes_recovery, (tasks.pause_reason IS NOT DISTINCT FROM 'consecutive_failures')::boolean AS paused;

-- name: ExtendFailureStreak :one
UPDATE tasks t
SET owes_recovery = true,
    failure_streak = failure_streak + CASE WHEN EXISTS (SELECT FROM sibling_runs s WHERE s.run_id = @run_id AND s.failure_stands) THEN 0 ELSE 1 END
FROM task_revisions v
WHERE t.id = @id AND (v.task_id, v.revision) = (t.id, t.revision)
RETURNING t.failure_streak, (t.pause_reason IS NULL AND listed(t))::boolean AS active,
          coalesce((v.spec ->> 'pause_after_failures')::integer, 0)::integer AS pause_after_failures;

-- name: EndedPauses :many
SELECT id, owner_id FROM tasks WHERE paused_until <= now() AND deleted_at IS NULL ORDER BY paused_until LIMIT @batch;

-- name: DeclaredTasks :many
SELECT id, (deleted_at IS NOT NULL)::boolean AS deleted FROM tasks WHERE declared_by = @plugin::text ORDER BY id;

-- name: UndeleteTask :exec
UPDATE tasks SET deleted_at = NULL WHERE id = @id;

-- name: LockOwnTask :many
SELECT id FROM tasks WHERE id = @id AND owner_id = ANY(@owners::uuid[]) FOR NO KEY UPDATE;
