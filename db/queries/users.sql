-- name: InsertUser :exec
INSERT INTO users (id, tenant_id, name, role) VALUES (@id, @tenant_id, @name, @role);

-- name: GetAccount :one
SELECT * FROM accounts WHERE id = @id AND tenant_id = @tenant_id AND role <> 'system';

-- name: ListAccounts :many
SELECT * FROM accounts
WHERE tenant_id = @tenant_id AND role <> 'system' AND (created_at, id) < (@before::timestamptz, @before_id::uuid)
ORDER BY created_at DESC, id DESC
LIMIT @page_size;

-- name: ListAdmins :many
SELECT id FROM users WHERE tenant_id = @tenant_id AND role = 'admin' ORDER BY created_at, id;

-- name: UpdateUser :exec
UPDATE users SET name = @name, role = @role, enabled = @enabled WHERE id = @id;
