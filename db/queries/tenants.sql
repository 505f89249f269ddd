-- name: InsertTenant :one
INSERT INTO tenants (id, name) VALUES (@id, @name) RETURNING *;

-- name: LockTenant :one
SELECT * FROM tenants WHERE id = @id FOR NO KEY UPDATE;

-- name: UpdateTenant :exec
UPDATE tenants SET name = @name, enabled_by_default = @enabled_by_default, tool_policy = @tool_policy,
    max_tasks = @max_tasks, max_running = @max_running
WHERE id = @id;

-- name: ListTenants :many
SELECT * FROM tenants
WHERE (@every::boolean OR id = @own) AND (created_at, id) < (@before::timestamptz, @before_id::uuid)
ORDER BY created_at DESC, id DESC
LIMIT @page_size;

-- name: LockTaskQuota :many
SELECT max_tasks FROM tenants WHERE id = @id AND max_tasks > 0 FOR NO KEY UPDATE;

-- name: CountTenantTasks :one
SELECT count(*)::integer FROM tasks t JOIN users u ON u.id = t.owner_id
WHERE u.tenant_id = @tenant_id AND listed(t) AND t.declared_by IS NULL;

-- name: ThrottledUsers :many
SELECT id FROM throttled_users WHERE id = ANY(@ids::uuid[]);

-- A tenant's room is shared by all its tasks, so their locks are not enough to count it by.
-- name: LockReleases :exec
SELECT pg_advisory_xact_lock(hashtext('belfry: release held runs'));
