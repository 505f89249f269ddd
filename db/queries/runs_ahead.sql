-- name: Bursts :many
SELECT due_at::timestamptz AS due_at, count(*)::integer AS tasks, now()::timestamptz AS now
FROM tasks
WHERE tenant_id = ANY(array(SELECT id FROM tenants)) AND due_at > now() AND due_at <= now() + @within::interval
GROUP BY due_at HAVING count(*) >= @fewest::integer
ORDER BY due_at;

-- Tenants take turns, so that each gets its share of the first batches.
-- name: TasksOfBurst :many
SELECT id, tenant_id, owner_id FROM tasks
WHERE tenant_id = ANY(array(SELECT id FROM tenants WHERE max_running = 0)) AND due_at = @due_at::timestamptz
ORDER BY row_number() OVER (PARTITION BY tenant_id)
LIMIT @most;

-- Writing ahead shares this lock, and a new quota takes it alone. So each batch either sees the quota, is withdrawn by it, or is not written.
-- name: ShareWritingAhead :one
SELECT pg_try_advisory_xact_lock_shared(hashtext('belfry: write ahead'));

-- name: StopWritingAhead :exec
SELECT pg_advisory_xact_lock(hashtext('belfry: write ahead'));

-- name: LockTasksOfBurst :many
SELECT id FROM tasks
WHERE id = ANY(@ids::uuid[]) AND due_at = @due_at::timestamptz AND tenant_id = ANY(array(SELECT id FROM tenants WHERE max_running = 0))
FOR NO KEY UPDATE SKIP LOCKED;

-- For locked tasks: takes back each provisional run, which leaves its task as it was before, and confirms any other run that was written ahead.
-- name: SettleRunsAhead :exec
WITH withdrawn AS (
    DELETE FROM runs r WHERE r.task_id = ANY(@task_ids::uuid[]) AND provisional(r) RETURNING task_id, scheduled_for, queued_at
), confirmed AS (
    UPDATE runs r SET ahead = false WHERE r.task_id = ANY(@task_ids::uuid[]) AND r.finished_at IS NULL AND r.ahead AND NOT provisional(r)
), reopened AS (
    UPDATE schedule_spans s SET ended_at = NULL
    FROM withdrawn w WHERE s.task_id = w.task_id AND s.ended_at = w.scheduled_for
)
UPDATE tasks t SET next_run_at = w.scheduled_for, due_at = w.queued_at, execution_count = t.execution_count - 1
FROM withdrawn w WHERE t.id = w.task_id;

-- name: AnyOverdueAhead :one
SELECT EXISTS (SELECT FROM runs WHERE publish_at <= now() AND ahead);

-- The runs that no executor has claimed by their turn in the outbox become ordinary ones, for the relay.
-- name: ConfirmRunsAhead :execrows
UPDATE runs SET ahead = false
WHERE runs.id IN (SELECT r.id FROM runs r WHERE r.publish_at <= now() AND r.ahead AND NOT provisional(r) FOR NO KEY UPDATE SKIP LOCKED);

-- name: LockTasksOfStaleRuns :many
SELECT id FROM tasks WHERE id IN (SELECT r.task_id FROM runs r WHERE r.publish_at <= now() AND provisional(r) LIMIT @batch)
FOR NO KEY UPDATE SKIP LOCKED;

-- name: LockTenantsTasksAhead :many
SELECT id FROM tasks WHERE tenant_id = @tenant_id AND id IN (SELECT r.task_id FROM runs r WHERE r.publish_at IS NOT NULL AND provisional(r))
ORDER BY id FOR NO KEY UPDATE;
