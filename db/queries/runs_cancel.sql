-- name: LockRun :one
SELECT status, generation, cancel_requested, task_id, owner_id FROM runs WHERE id = @id AND owner_id = ANY(@owners::uuid[]) FOR NO KEY UPDATE;

-- name: RequestCancel :exec
UPDATE runs SET cancel_requested = true WHERE id = @id;

-- name: LockWaitingRuns :many
SELECT id, generation FROM runs
WHERE task_id = @task_id AND finished_at IS NULL AND status IN ('QUEUED', 'AWAITING_APPROVAL')
ORDER BY id FOR NO KEY UPDATE;

-- name: LockBacklog :many
SELECT id, generation FROM runs r
WHERE task_id = @task_id AND finished_at IS NULL AND status = 'QUEUED' AND started_at IS NULL AND scheduled_for IS NOT NULL
  AND (held(r) OR ping_by IS NOT NULL OR retries > 0 OR trigger_source = 'BACKFILL')
ORDER BY id FOR NO KEY UPDATE;

-- name: LockLane :many
SELECT id, generation FROM runs WHERE lane = @node_id AND finished_at IS NULL AND status = 'QUEUED' ORDER BY id FOR NO KEY UPDATE;

-- name: LockRoute :many
SELECT r.id, r.generation FROM runs r JOIN task_revisions v USING (task_id, revision)
WHERE r.finished_at IS NULL AND r.status = 'QUEUED' AND v.route = @route
ORDER BY r.id FOR NO KEY UPDATE OF r;
