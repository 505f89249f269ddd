-- name: SetDeactivated :exec
UPDATE users SET deactivated_at = CASE WHEN @deactivated::boolean THEN coalesce(deactivated_at, now()) END WHERE id = @id;

-- name: RevokeUsersTokens :execrows
UPDATE tokens SET revoked_at = now() WHERE user_id = @user_id AND revoked_at IS NULL AND coalesce(expires_at > now(), true);

-- A user knows the trigger URLs that they made, and may have been told those of the tasks that were given to them.
-- name: EndUsersTriggers :many
UPDATE tasks t SET trigger_hash = NULL, trigger_made_by = NULL
FROM task_revisions v
WHERE (v.task_id, v.revision) = (t.id, t.revision) AND t.trigger_hash IS NOT NULL AND listed(t) AND @user_id::uuid IN (t.owner_id, t.trigger_made_by)
RETURNING t.id, t.owner_id, v.name;

-- name: ListUsersTeams :many
SELECT team.id, team.name FROM team_members m JOIN users team ON team.id = m.team_id WHERE m.user_id = @user_id ORDER BY lower(team.name);

-- A pause that would end by itself counts as none.
-- name: ListUsersTasks :many
SELECT t.id, v.name, (t.pause_reason IS NULL OR t.paused_until IS NOT NULL)::boolean AS active
FROM tasks t JOIN task_revisions v ON (v.task_id, v.revision) = (t.id, t.revision)
WHERE t.owner_id = @owner_id AND listed(t) ORDER BY t.created_at, t.id;
