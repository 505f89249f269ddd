-- name: InsertTeam :exec
INSERT INTO users (id, tenant_id, name, role) VALUES (@id, @tenant_id, @name, 'team');

-- The role is that of the user who asks, and is empty if they are no member.
-- name: ListTeams :many
SELECT sqlc.embed(a), coalesce(m.role, '')::text AS member_role,
       (SELECT count(*) FROM team_members c WHERE c.team_id = a.id)::integer AS member_count
FROM accounts a JOIN users u USING (id) LEFT JOIN team_members m ON m.team_id = a.id AND m.user_id = @user_id
WHERE a.tenant_id = @tenant_id AND a.role = 'team' AND u.deleted_at IS NULL AND (m.role IS NOT NULL OR @every::boolean)
  AND (sqlc.narg(id)::uuid IS NULL OR a.id = sqlc.narg(id))
ORDER BY lower(a.name);

-- name: CountTeams :one
SELECT count(*)::integer FROM users WHERE tenant_id = @tenant_id AND role = 'team' AND deleted_at IS NULL;

-- name: LockTeam :one
SELECT name, enabled FROM users WHERE id = @id AND tenant_id = @tenant_id AND role = 'team' AND deleted_at IS NULL FOR UPDATE;

-- name: UpdateTeam :exec
UPDATE users SET name = @name, enabled = @enabled WHERE id = @id;

-- name: CountOwnersTasks :one
SELECT count(*)::integer FROM tasks t WHERE t.owner_id = @owner_id AND listed(t);

-- Switching the team off stops any conversation that it still has under way.
-- name: DeleteTeam :exec
WITH no_members AS (DELETE FROM team_members WHERE team_id = @id),
     no_secrets AS (DELETE FROM secrets WHERE secrets.owner_id = @id),
     no_channels AS (DELETE FROM channels WHERE channels.owner_id = @id),
     no_skills AS (DELETE FROM skills WHERE skills.owner_id = @id),
     no_calendars AS (DELETE FROM calendars WHERE calendars.owner_id = @id)
UPDATE users SET deleted_at = now(), enabled = false WHERE users.id = @id;

-- name: GetMembership :one
SELECT m.role, a.effectively_enabled FROM team_members m JOIN accounts a ON a.id = m.team_id
WHERE m.team_id = @team_id AND m.user_id = @user_id;

-- name: ListMembers :many
SELECT m.user_id, u.name, m.role FROM team_members m JOIN users u ON u.id = m.user_id
WHERE m.team_id = @team_id ORDER BY lower(u.name);

-- name: SetMember :exec
INSERT INTO team_members (team_id, user_id, role) VALUES (@team_id, @user_id, @role)
ON CONFLICT (team_id, user_id) DO UPDATE SET role = excluded.role, by_group = false;

-- name: RemoveMember :execrows
DELETE FROM team_members WHERE team_id = @team_id AND user_id = @user_id;
