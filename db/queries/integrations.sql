-- name: InsertIntegration :one
INSERT INTO integrations (id, tenant_id, kind, name, disabled, spec, sealed)
SELECT @id, @tenant_id, @kind, @name, @disabled, @spec, @sealed
WHERE (SELECT count(*) FROM integrations i WHERE i.tenant_id = @tenant_id) < @most::integer
RETURNING *;

-- name: LockIntegration :one
SELECT * FROM integrations WHERE id = @id AND tenant_id = @tenant_id FOR UPDATE;

-- name: UpdateIntegration :one
UPDATE integrations SET disabled = @disabled, spec = @spec, sealed = @sealed, secrets_revision = secrets_revision + (sealed IS DISTINCT FROM @sealed)::integer
WHERE id = @id RETURNING *;

-- name: LockIntegrationsWithClearURLs :many
SELECT * FROM integrations WHERE spec->>'url' NOT LIKE '%#%' ORDER BY id FOR UPDATE;

-- name: SetIntegrationSignIn :exec
UPDATE integrations SET sign_in = @sign_in, sealed_sign_in = @sealed_sign_in WHERE id = @id;

-- name: DeleteIntegration :exec
DELETE FROM integrations WHERE id = @id;

-- name: ListIntegrations :many
SELECT * FROM integrations i
WHERE i.tenant_id = @tenant_id AND @kind::text IN ('', i.kind) AND (i.created_at, i.id) < (@before::timestamptz, @before_id::uuid)
  AND (@every::boolean OR i.id IN (SELECT u.id FROM usable_integrations u WHERE u.owner_id = @owner_id))
ORDER BY created_at DESC, id DESC
LIMIT @page_size;

-- name: EnabledIntegrations :many
SELECT i.* FROM integrations i JOIN usable_integrations u USING (id) WHERE u.owner_id = @owner_id AND NOT i.disabled ORDER BY i.kind, i.name;
