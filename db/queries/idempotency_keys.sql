-- The update changes nothing; it makes a repeat wait for the first request and return its row.
-- name: RememberKey :one
INSERT INTO idempotency_keys (owner_id, scope, key, fingerprint, result_ids)
VALUES (@owner_id, @scope, @key, @fingerprint, @result_ids)
ON CONFLICT (owner_id, scope, key) DO UPDATE SET key = excluded.key
RETURNING fingerprint, result_ids;
