-- name: SetDeactivated :exec
UPDATE users SET deactivated_at = CASE WHEN @deactivated::boolean THEN coalesce(deactivated_at, now()) END WHERE id = @id;

-- name: RevokeUsersTokens :execrows
UPDATE tokens SET revoked_at = now() WHERE user_id = @user_id AND revoked_at IS NULL AND coalesce(expires_at > now(), true);

-- The tokens that an admin made for others, and that still work.
-- name: ListIssuedTokens :many
SELECT k.id, k.name, u.name AS user_name FROM tokens k JOIN users u ON u.id = k.user_id
WHERE k.made_by = @admin_id::uuid AND k.user_id <> k.made_by AND k.kind = 'api' AND u.tenant_id = @tenant_id
  AND k.revoked_at IS NULL AND coalesce(k.expires_at > now(), true)
ORDER BY lower(u.name), k.id;

-- name: ListUsersTeams :many
SELECT team.id, team.name FROM team_members m JOIN users team ON team.id = m.team_id WHERE m.user_id = @user_id ORDER BY lower(team.name);

-- A pause that would end by itself counts as none.
-- name: ListUsersTasks :many
SELECT t.id, v.name, (t.pause_reason IS NULL OR t.paused_until IS NOT NULL)::boolean AS active
FROM tasks t JOIN task_revisions v ON (v.task_id, v.revision) = (t.id, t.revision)
WHERE t.owner_id = @owner_id AND listed(t) ORDER BY t.created_at, t.id;
