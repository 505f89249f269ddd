-- name: InsertTenant :one
INSERT INTO tenants (id, name) VALUES (@id, @name) RETURNING *;

-- name: LockTenant :one
SELECT * FROM tenants WHERE id = @id FOR NO KEY UPDATE;

-- name: UpdateTenant :exec
UPDATE tenants SET name = @name, enabled_by_default = @enabled_by_default, tool_policy = @tool_policy WHERE id = @id;

-- name: ListTenants :many
SELECT * FROM tenants
WHERE (@every::boolean OR id = @own) AND (created_at, id) < (@before::timestamptz, @before_id::uuid)
ORDER BY created_at DESC, id DESC
LIMIT @page_size;

-- name: GetOwnersTenant :one
SELECT n.* FROM tenants n JOIN users u ON u.tenant_id = n.id WHERE u.id = @owner_id;
