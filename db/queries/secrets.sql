-- name: SetSecret :one
INSERT INTO secrets (id, owner_id, name, sealed, set_by_editor)
SELECT @id, @owner_id, @name, @sealed, @set_by_editor
WHERE (SELECT count(*) FROM secrets s WHERE s.owner_id = @owner_id AND s.name <> @name) < @most::integer
ON CONFLICT (owner_id, name) DO UPDATE SET sealed = excluded.sealed, set_by_editor = excluded.set_by_editor, updated_at = now()
RETURNING id, name, created_at, updated_at;

-- name: ListSecrets :many
SELECT id, name, created_at, updated_at FROM secrets
WHERE owner_id = @owner_id AND (created_at, id) < (@before::timestamptz, @before_id::uuid)
ORDER BY created_at DESC, id DESC
LIMIT @page_size;

-- name: GetSecrets :many
SELECT name, sealed, set_by_editor FROM secrets WHERE owner_id = @owner_id AND name = ANY(@names::text[]);

-- name: MissingSecrets :many
SELECT wanted::text FROM unnest(@names::text[]) wanted
WHERE NOT EXISTS (SELECT FROM secrets WHERE owner_id = @owner_id AND name = wanted)
ORDER BY 1;

-- name: DeleteSecret :execrows
DELETE FROM secrets WHERE owner_id = @owner_id AND name = @name;
