-- Changes nothing if a plugin of another kind has the name.
-- name: UpsertPlugin :execrows
INSERT INTO plugins (name, kind, manifest, module, install_id, loaded)
VALUES (@name, @kind, @manifest, @module, @install_id, @loaded)
ON CONFLICT (name) DO UPDATE
SET manifest = excluded.manifest, module = excluded.module, install_id = excluded.install_id,
    loaded = excluded.loaded, error = NULL, updated_at = now()
WHERE plugins.kind = excluded.kind;

-- name: ListPlugins :many
SELECT p.name, p.kind, p.enabled, p.manifest, p.install_id, p.loaded, p.error, p.updated_at,
       EXISTS (SELECT FROM handlers WHERE plugin = p.name AND present) AS present
FROM plugins p WHERE @name::text IN ('', p.name) ORDER BY p.name;

-- name: GetModule :one
SELECT manifest, module FROM plugins WHERE name = @name AND install_id = @install_id;

-- name: MarkLoaded :execrows
UPDATE plugins SET loaded = true, error = NULL WHERE name = @name AND install_id = @install_id AND NOT loaded;

-- One executor that could load it is enough.
-- name: MarkFailed :execrows
UPDATE plugins SET error = @error::text WHERE name = @name AND install_id = @install_id AND NOT loaded;

-- name: EnablePlugin :exec
UPDATE plugins SET enabled = @enabled, updated_at = now() WHERE name = @name;

-- name: DeletePlugin :exec
DELETE FROM plugins WHERE name = @name;
