-- name: InsertGrant :one
INSERT INTO grants (id, owner_id, task_id, target) VALUES (@id, @owner_id, @task_id, @target)
ON CONFLICT (task_id, target) DO UPDATE SET target = excluded.target
RETURNING id;

-- name: UseGrant :one
UPDATE grants SET use_count = use_count + 1, last_used_at = now() WHERE task_id = @task_id AND target = @target RETURNING id;

-- name: ListGrants :many
SELECT sqlc.embed(g), v.name AS task_name
FROM grants g JOIN tasks t ON t.id = g.task_id JOIN task_revisions v ON (v.task_id, v.revision) = (t.id, t.revision)
WHERE g.owner_id = @owner_id AND (g.created_at, g.id) < (@before::timestamptz, @before_id::uuid)
  AND (sqlc.narg(task_id)::uuid IS NULL OR g.task_id = sqlc.narg(task_id))
ORDER BY g.created_at DESC, g.id DESC
LIMIT @page_size;

-- name: DeleteGrant :execrows
DELETE FROM grants WHERE id = @id AND owner_id = @owner_id;

-- name: DeleteTaskGrants :exec
DELETE FROM grants WHERE task_id = @task_id;

-- name: DeleteTargetGrants :exec
DELETE FROM grants g USING users u WHERE u.id = g.owner_id AND u.tenant_id = @tenant_id AND starts_with(g.target, @prefix::text);
