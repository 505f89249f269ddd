-- name: InsertToken :one
INSERT INTO tokens (id, user_id, kind, name, hash, expires_at)
VALUES (@id, @user_id, @kind, @name, @hash, @expires_at)
RETURNING *;

-- name: Authenticate :one
SELECT a.*, k.kind, k.expires_at FROM tokens k JOIN accounts a ON a.id = k.user_id
WHERE k.hash = @hash AND k.kind <> 'link' AND k.revoked_at IS NULL AND coalesce(k.expires_at > now(), true);

-- name: SpendLink :one
DELETE FROM tokens WHERE hash = @hash AND kind = 'link' AND expires_at > now() RETURNING user_id;

-- name: ListTokens :many
SELECT * FROM tokens
WHERE user_id = @user_id AND kind <> 'link' AND (created_at, id) < (@before::timestamptz, @before_id::uuid)
ORDER BY created_at DESC, id DESC
LIMIT @page_size;

-- name: RevokeToken :execrows
UPDATE tokens k SET revoked_at = coalesce(revoked_at, now())
FROM users u
WHERE k.id = @id AND u.id = k.user_id AND (u.id = @caller_id OR @admin::boolean AND u.tenant_id = @tenant_id);

-- name: RevokeTokenByHash :exec
UPDATE tokens SET revoked_at = coalesce(revoked_at, now()) WHERE hash = @hash;
