-- name: InsertGrant :exec
INSERT INTO grants (id, owner_id, task_id, session_id, target, subject, pattern, destination)
VALUES (@id, @owner_id, @task_id, @session_id, @target, @subject, @pattern, @destination);

-- name: GrantsForTarget :many
SELECT * FROM grants
WHERE task_id = @task_id AND target = @target AND (session_id IS NULL OR session_id = @session_id::uuid) AND destination IN ('', @destination::text)
ORDER BY created_at, id;

-- name: UseGrant :execrows
UPDATE grants SET use_count = use_count + 1, last_used_at = now() WHERE id = @id;

-- name: ListGrants :many
SELECT sqlc.embed(g), coalesce(s.name, v.name)::text AS task_name
FROM grants g JOIN tasks t ON t.id = g.task_id JOIN task_revisions v ON (v.task_id, v.revision) = (t.id, t.revision)
LEFT JOIN sessions s ON s.id = g.session_id
WHERE g.owner_id = @owner_id AND (g.created_at, g.id) < (@before::timestamptz, @before_id::uuid)
  AND (sqlc.narg(task_id)::uuid IS NULL OR g.task_id = sqlc.narg(task_id))
ORDER BY g.created_at DESC, g.id DESC
LIMIT @page_size;

-- name: DeleteGrant :one
DELETE FROM grants WHERE id = @id AND owner_id = @owner_id RETURNING *;

-- name: DeleteTaskGrants :exec
DELETE FROM grants WHERE task_id = @task_id;

-- name: DeleteTargetGrants :exec
DELETE FROM grants g USING users u WHERE u.id = g.owner_id AND u.tenant_id = @tenant_id AND starts_with(g.target, @prefix::text);
