-- name: InsertTenant :one
INSERT INTO tenants (id, name) VALUES (@id, @name) RETURNING *;

-- name: LockTenant :one
SELECT * FROM tenants WHERE id = @id FOR NO KEY UPDATE;

-- name: UpdateTenant :exec
UPDATE tenants SET name = @name, enabled_by_default = @enabled_by_default WHERE id = @id;

-- name: ListTenants :many
SELECT * FROM tenants
WHERE (@every::boolean OR id = @own) AND (created_at, id) < (@before::timestamptz, @before_id::uuid)
ORDER BY created_at DESC, id DESC
LIMIT @page_size;
