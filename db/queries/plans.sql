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
SELECT route, crowded, run_ids FROM fired ORDER BY id;

-- Leaves locked tasks as they were before they were drafted. The lock on the plan
-- keeps it from firing meanwhile, or finds that it has, and then the run stands.
-- name: WithdrawDrafts :exec
WITH standing AS (
    SELECT r.id FROM runs r JOIN plans p ON p.id = r.plan_id
    WHERE r.task_id = ANY(@task_ids::uuid[]) AND r.finished_at IS NULL
    FOR KEY SHARE OF p
), withdrawn AS (
    DELETE FROM runs WHERE runs.id IN (SELECT id FROM standing) RETURNING task_id, scheduled_for, queued_at
), reopened AS (
    UPDATE schedule_spans s SET ended_at = NULL
    FROM withdrawn w WHERE s.task_id = w.task_id AND s.ended_at = w.scheduled_for
)
UPDATE tasks t SET next_run_at = w.scheduled_for, due_at = w.queued_at, execution_count = t.execution_count - 1
FROM withdrawn w WHERE t.id = w.task_id;

-- name: ExpirePlans :exec
UPDATE plans SET expires_at = now();

-- name: ExpiredPlans :many
SELECT id, run_ids FROM plans WHERE expires_at <= now() ORDER BY id LIMIT @batch;

-- name: LockTasksOfDrafts :many
SELECT t.id FROM tasks t
WHERE t.id IN (SELECT d.task_id FROM draft_runs d WHERE d.id = ANY(@run_ids::uuid[]))
FOR NO KEY UPDATE SKIP LOCKED;

-- name: DeleteEmptyPlan :execrows
DELETE FROM plans WHERE plans.id IN (
    SELECT p.id FROM plans p
    WHERE p.id = @id AND NOT EXISTS (SELECT FROM draft_runs d WHERE d.id = ANY(@run_ids::uuid[]))
    FOR UPDATE SKIP LOCKED);
