-- name: GetKeyring :one
SELECT copies FROM keyring;

-- name: SetKeyring :exec
UPDATE keyring SET copies = @copies;

-- Every sealed value, the oldest first, with the purpose for which it was sealed. A new sealed column is added here and to ReplaceSealed.
-- name: ListSealed :many
SELECT id, place::text, purpose::text, description::text, sealed::bytea FROM (
    SELECT id, 'secrets.sealed' AS place, 'secret/' || owner_id || '/' || name AS purpose, 'the secret ' || name || ' of owner ' || owner_id AS description, sealed FROM secrets
    UNION ALL SELECT id, 'channels.sealed', 'channel/' || id, 'the channel ' || name || ' of owner ' || owner_id, sealed FROM channels
    UNION ALL SELECT id, 'integrations.sealed', 'integration/' || id, kind || ':' || name, sealed FROM integrations
    UNION ALL SELECT id, 'integrations.sealed_sign_in', 'sign-in/' || id, 'the sign-in to ' || kind || ':' || name, sealed_sign_in FROM integrations
) v
WHERE sealed IS NOT NULL AND id >= @after_id::uuid AND (id > @after_id::uuid OR place > @after_place::text)
ORDER BY id, place
LIMIT @page_size;

-- A value that someone has changed since it was read is left as it is.
-- name: ReplaceSealed :exec
WITH secret AS (UPDATE secrets s SET sealed = @new::bytea WHERE @place::text = 'secrets.sealed' AND s.id = @id::uuid AND s.sealed = @old::bytea),
     channel AS (UPDATE channels c SET sealed = @new::bytea WHERE @place::text = 'channels.sealed' AND c.id = @id::uuid AND c.sealed = @old::bytea),
     integration AS (UPDATE integrations i SET sealed = @new::bytea WHERE @place::text = 'integrations.sealed' AND i.id = @id::uuid AND i.sealed = @old::bytea)
UPDATE integrations i SET sealed_sign_in = @new::bytea WHERE @place::text = 'integrations.sealed_sign_in' AND i.id = @id::uuid AND i.sealed_sign_in = @old::bytea;

-- name: NoteKeyHolder :exec
WITH gone AS (DELETE FROM key_holders WHERE id IN (SELECT h.id FROM key_holders h WHERE h.expires < now() AND h.id <> @id FOR UPDATE SKIP LOCKED))
INSERT INTO key_holders (id, name, proof, expires) VALUES (@id, @name, @proof, now() + @lifetime::interval)
ON CONFLICT (id) DO UPDATE SET proof = excluded.proof, expires = excluded.expires;

-- name: DeleteKeyHolder :exec
DELETE FROM key_holders WHERE id = @id;

-- name: ListKeyHolders :many
SELECT name, proof FROM key_holders WHERE expires > now() ORDER BY name;
