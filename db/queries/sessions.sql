-- name: InsertSession :exec
INSERT INTO sessions (id, owner_id, name, origin, run_id, task_id, spec)
SELECT @id, t.owner_id, @name, @origin, @run_id, t.id, @spec FROM tasks t WHERE t.id = @task_id;

-- The task may have been transferred since the run was claimed.
-- name: GetRunsSession :one
SELECT * FROM sessions WHERE id = @id;

-- name: GetSession :one
SELECT * FROM sessions WHERE id = @id AND owner_id = ANY(@owners::uuid[]);

-- Whoever starts a turn holds this lock.
-- name: LockSession :one
SELECT * FROM sessions WHERE id = @id AND owner_id = @owner_id FOR NO KEY UPDATE;

-- name: ListSessions :many
SELECT * FROM sessions
WHERE owner_id = @owner_id AND (@origin::text = '' OR origin = @origin)
  AND (created_at, id) < (@before::timestamptz, @before_id::uuid)
ORDER BY created_at DESC, id DESC
LIMIT @page_size;

-- name: LatestTurns :many
SELECT DISTINCT ON (session_id) session_id::uuid AS session_id, id, status
FROM runs WHERE session_id = ANY(@ids::uuid[]) ORDER BY session_id, queued_at DESC, id DESC;

-- name: DeleteSession :exec
WITH turns AS (DELETE FROM runs WHERE session_id = @id::uuid)
DELETE FROM sessions WHERE sessions.id = @id::uuid;

-- name: EnsureConversationTask :exec
INSERT INTO tasks (id, tenant_id, owner_id, revision, role) VALUES (@owner_id, @tenant_id, @owner_id, 0, 'conversation') ON CONFLICT DO NOTHING;

-- name: FindRevision :one
SELECT coalesce(max(revision) FILTER (WHERE spec = @spec), 0)::integer AS same, coalesce(max(revision), 0)::integer AS latest
FROM task_revisions WHERE task_id = @task_id;

-- name: SetRevision :exec
UPDATE tasks SET revision = @revision WHERE id = @id;

-- name: PreviousRun :one
SELECT sqlc.embed(r), v.name AS task_name, v.kind
FROM runs r JOIN task_revisions v USING (task_id, revision)
WHERE r.task_id = @task_id AND r.status IN ('SUCCEEDED', 'FAILED', 'CANCELLED') AND r.started_at IS NOT NULL AND NOT r.dry_run
ORDER BY r.queued_at DESC, r.id DESC LIMIT 1;

-- An interactive session has no task that anyone saves, so there the owner's role stands in for who saved it.
-- Any editor of a team may write a follow-up, so that does not count as an admin's.
-- name: GetTurnAuthority :one
SELECT a.effectively_enabled, (a.operator OR a.role = 'system')::boolean AS privileged, t.owner_id, n.tool_policy, v.spec, s.private_hosts,
       (t.deleted_at IS NOT NULL)::boolean AS task_deleted,
       (CASE WHEN t.role = 'conversation' THEN a.role IN ('admin', 'system') ELSE v.saved_by_admin AND NOT (a.role = 'team' AND @follow_up::boolean) END)::boolean AS saved_by_admin
FROM tasks t JOIN task_revisions v ON (v.task_id, v.revision) = (t.id, t.revision)
JOIN accounts a ON a.id = t.owner_id JOIN tenants n ON n.id = a.tenant_id CROSS JOIN settings s
WHERE t.id = @id;
