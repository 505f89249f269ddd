-- name: Herds :many
SELECT due_at::timestamptz AS due_at, count(*)::integer AS tasks, now()::timestamptz AS now
FROM tasks
WHERE tenant_id = ANY(array(SELECT id FROM tenants)) AND due_at > now() AND due_at <= now() + @within::interval
GROUP BY due_at HAVING count(*) >= @fewest::integer
ORDER BY due_at;

-- Tenants take turns, so that each gets its share of the first plans.
-- name: TasksToDraft :many
SELECT id, tenant_id, owner_id FROM draftable_tasks
WHERE tenant_id = ANY(array(SELECT id FROM tenants)) AND due_at = @due_at::timestamptz
ORDER BY row_number() OVER (PARTITION BY tenant_id)
LIMIT @most;

-- Drafting shares this lock, and a new quota takes it alone. So each batch either sees the quota or is expired by it.
-- name: ShareDrafting :exec
SELECT pg_advisory_xact_lock_shared(hashtext('belfry: draft'));

-- name: StopDrafting :exec
SELECT pg_advisory_xact_lock(hashtext('belfry: draft'));

-- name: LockTasksToDraft :many
SELECT id FROM tasks WHERE id = ANY(@ids::uuid[]) AND due_at = @due_at::timestamptz FOR NO KEY UPDATE SKIP LOCKED;

-- name: StillDraftable :many
SELECT id FROM draftable_tasks WHERE id = ANY(@ids::uuid[]);

-- name: InsertPlan :exec
INSERT INTO plans (id, due_at, expires_at, route, crowded, run_ids) VALUES (@id, @due_at, @expires_at, @route, @crowded, @run_ids);

-- name: FirePlans :many
WITH fired AS (
    DELETE FROM plans WHERE id IN (
        SELECT id FROM plans WHERE due_at <= now() AND expires_at > now()
        ORDER BY crowded, id LIMIT @batch FOR UPDATE SKIP LOCKED)
    RETURNING id, route, crowded, run_ids
)
SELECT route, crowded, run_ids FROM fired ORDER BY crowded, id;

-- Leaves locked tasks as they were before they were drafted. It does not lock the plan, or a stream of edits
-- could keep that from firing. If it fires meanwhile, this and the claim race for the run's row, and one wins.
-- name: WithdrawDrafts :exec
WITH withdrawn AS (
    DELETE FROM runs
    WHERE runs.id = ANY(array(SELECT d.id FROM draft_runs d WHERE d.task_id = ANY(@task_ids::uuid[])))
      AND status = 'QUEUED' AND started_at IS NULL
    RETURNING task_id, scheduled_for, queued_at
), reopened AS (
    UPDATE schedule_spans s SET ended_at = NULL
    FROM withdrawn w WHERE s.task_id = w.task_id AND s.ended_at = w.scheduled_for
)
UPDATE tasks t SET next_run_at = w.scheduled_for, due_at = w.queued_at, execution_count = t.execution_count - 1
FROM withdrawn w WHERE t.id = w.task_id;

-- All of them, as a plan has the runs of many tenants. What may still be drafted is drafted again.
-- name: ExpirePlans :exec
UPDATE plans SET expires_at = now();

-- name: ExpiredPlans :many
SELECT id, run_ids FROM plans WHERE expires_at <= now() ORDER BY id LIMIT @batch;

-- These two name no column of a partial index, for the reason that runs_lease.sql gives.
-- name: LockTasksOfDrafts :many
SELECT t.id FROM tasks t
WHERE t.id = ANY(array(SELECT r.task_id FROM runs r WHERE r.id = ANY(@run_ids::uuid[]) AND r.status = 'QUEUED'))
FOR NO KEY UPDATE SKIP LOCKED;

-- name: DeleteEmptyPlan :execrows
DELETE FROM plans WHERE plans.id IN (
    SELECT p.id FROM plans p
    WHERE p.id = @id AND (SELECT count(*) FROM runs r WHERE r.id = ANY(@run_ids::uuid[]) AND r.status = 'QUEUED') = 0
    FOR UPDATE SKIP LOCKED);
