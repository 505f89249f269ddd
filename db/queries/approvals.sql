-- name: InsertApproval :exec
INSERT INTO approvals (id, owner_id, run_id, session_id, call_id, tool, target, subject, destination, input, can_always, expires_at)
SELECT @id, r.owner_id, r.id, r.session_id, @call_id, @tool, @target, @subject, @destination, @input, @can_always, now() + @timeout::interval
FROM runs r WHERE r.id = @run_id;

-- name: InsertStandingApproval :exec
INSERT INTO approvals (id, owner_id, run_id, session_id, call_id, tool, target, subject, input, can_always, decision, decided_by, grant_id, decided_at, spent)
SELECT @id, r.owner_id, r.id, r.session_id, @call_id, @tool, @target, @subject, @input, true, 'APPROVED', @decided_by::text, @grant_id, now(), true
FROM runs r WHERE r.id = @run_id;

-- name: ListApprovals :many
SELECT sqlc.embed(a), r.status AS run_status, r.error_class, s.task_id,
       (CASE WHEN s.run_id IS NULL THEN s.name ELSE v.name END)::text AS task_name, coalesce(a.expires_at <= now(), false)::boolean AS expired
FROM approvals a JOIN runs r ON r.id = a.run_id JOIN sessions s ON s.id = a.session_id
JOIN task_revisions v ON (v.task_id, v.revision) = (r.task_id, r.revision)
WHERE a.owner_id = @owner_id AND (a.created_at, a.id) < (@before::timestamptz, @before_id::uuid)
  AND (sqlc.narg(id)::uuid IS NULL OR a.id = sqlc.narg(id))
  AND (sqlc.narg(session_id)::uuid IS NULL OR a.session_id = sqlc.narg(session_id))
  AND (sqlc.narg(grant_id)::uuid IS NULL OR a.grant_id = sqlc.narg(grant_id))
  AND (NOT @pending::boolean OR a.decision IS NULL AND r.status = 'AWAITING_APPROVAL' AND a.expires_at > now())
ORDER BY a.created_at DESC, a.id DESC
LIMIT @page_size;

-- Deciding, expiring and cancelling all take the run's row first, so one of them wins.
-- name: LockApprovalRun :exec
SELECT FROM runs WHERE runs.id = (SELECT a.run_id FROM approvals a WHERE a.id = @id AND a.owner_id = @owner_id) FOR NO KEY UPDATE;

-- name: DecideApproval :exec
UPDATE approvals SET decision = @decision::text, decided_by = 'person', decided_at = now(), reason = @reason, grant_id = @grant_id,
    decided_by_name = (SELECT name FROM users WHERE users.id = @decider_id)
WHERE approvals.id = @id;

-- name: UnspentApprovals :many
SELECT * FROM approvals WHERE run_id = @run_id AND decided_by = 'person' AND NOT spent ORDER BY created_at, id;

-- name: SpendApproval :execrows
UPDATE approvals SET spent = true WHERE id = @id AND decision = 'APPROVED' AND NOT spent;

-- name: ParkRun :one
UPDATE runs
SET status = 'AWAITING_APPROVAL', lease_expires_at = NULL, publish_at = NULL, worked = worked + (clock_timestamp() - claimed_at)
WHERE runs.id = @id AND generation = @generation AND status = 'RUNNING' AND NOT cancel_requested
  AND task_id IN (SELECT t.id FROM tasks t WHERE t.id = runs.task_id AND t.deleted_at IS NULL)
RETURNING task_id, session_id;

-- A run that may go anywhere does; one that belongs to a node stays with it.
-- name: ResumeRun :exec
UPDATE runs r
SET status = 'QUEUED', generation = generation + 1, ready_at = now(), publish_at = now(),
    node_id = CASE WHEN v.rules ->> 'Scope' <> 'any' THEN r.node_id END
FROM task_revisions v
WHERE r.id = @id AND (v.task_id, v.revision) = (r.task_id, r.revision);

-- name: LockExpiredRuns :many
SELECT r.id, r.generation, a.tool
FROM runs r JOIN approvals a ON a.run_id = r.id AND a.decision IS NULL
WHERE r.finished_at IS NULL AND r.status = 'AWAITING_APPROVAL' AND a.expires_at <= now()
LIMIT @batch FOR NO KEY UPDATE OF r SKIP LOCKED;
