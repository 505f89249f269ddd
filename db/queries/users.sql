-- name: InsertUser :exec
INSERT INTO users (id, tenant_id, name, role) VALUES (@id, @tenant_id, @name, @role);

-- name: GetAccount :one
SELECT * FROM accounts WHERE id = @id AND tenant_id = @tenant_id AND role IN ('user', 'admin');

-- name: ListAccounts :many
SELECT * FROM accounts
WHERE tenant_id = @tenant_id AND role IN ('user', 'admin') AND (created_at, id) < (@before::timestamptz, @before_id::uuid)
ORDER BY created_at DESC, id DESC
LIMIT @page_size;

-- name: ListAdmins :many
SELECT id FROM users WHERE tenant_id = @tenant_id AND role = 'admin' AND deactivated_at IS NULL ORDER BY created_at, id;

-- name: UpdateUser :exec
UPDATE users SET name = @name, role = @role, enabled = @enabled WHERE id = @id;

-- name: HasSeveralUsers :one
SELECT EXISTS (SELECT FROM users WHERE role IN ('user', 'admin') OFFSET 1);

-- An admin who is switched off is one no more, unless nobody else could switch them on again. The deployment's switch does not count.
-- name: MayAdminister :one
SELECT (coalesce(u.enabled, t.enabled_by_default) OR (u.enabled IS NOT NULL OR t.id = '00000000-0000-0000-0000-000000000001') AND NOT EXISTS (
    SELECT FROM users other WHERE other.tenant_id = t.id AND other.role = 'admin' AND other.deactivated_at IS NULL
      AND coalesce(other.enabled, t.enabled_by_default)))::boolean
FROM users u JOIN tenants t ON t.id = u.tenant_id WHERE u.id = @id;

-- name: KeepEnabled :exec
UPDATE users SET enabled = true WHERE id = @id AND enabled IS NULL;
