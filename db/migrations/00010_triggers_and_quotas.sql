-- +goose Up
-- The hash of the secret in the task's trigger URL.
ALTER TABLE tasks ADD COLUMN trigger_hash bytea;
CREATE UNIQUE INDEX tasks_by_trigger ON tasks (trigger_hash) WHERE trigger_hash IS NOT NULL;

CREATE TABLE trigger_bodies (
    run_id uuid  PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    body   bytea NOT NULL
);

-- 0 is no limit.
ALTER TABLE tenants ADD COLUMN max_tasks integer NOT NULL DEFAULT 0 CHECK (max_tasks >= 0),
                    ADD COLUMN max_running integer NOT NULL DEFAULT 0 CHECK (max_running >= 0);

-- Every run of these users starts out held. Upkeep is never held up by a quota.
CREATE VIEW throttled_users AS
SELECT u.id, u.tenant_id, n.max_running
FROM users u JOIN tenants n ON n.id = u.tenant_id
WHERE n.max_running > 0 AND u.role <> 'system';

-- Releasable runs for which their tenant has room too, the longest waiting first.
CREATE VIEW admissible_runs AS
WITH busy AS MATERIALIZED (
    SELECT u.tenant_id, count(*) AS runs
    FROM runs r JOIN throttled_users u ON u.id = r.owner_id
    WHERE r.finished_at IS NULL AND r.ready_at IS NOT NULL
    GROUP BY u.tenant_id
)
SELECT queue.id, queue.task_id
FROM (
    SELECT r.id, r.task_id, u.tenant_id, u.max_running,
           row_number() OVER (PARTITION BY u.tenant_id ORDER BY r.queued_at, r.id) AS place
    FROM releasable_runs JOIN runs r USING (id, task_id) LEFT JOIN throttled_users u ON u.id = r.owner_id
) queue
LEFT JOIN busy USING (tenant_id)
WHERE queue.max_running IS NULL OR queue.place + coalesce(busy.runs, 0) <= queue.max_running;
