-- name: GetIdentity :one
SELECT sqlc.embed(i), u.tenant_id, u.admin_by_group, (u.deactivated_at IS NOT NULL)::boolean AS deactivated
FROM identities i JOIN users u ON u.id = i.user_id WHERE i.issuer = @issuer AND i.subject = @subject
FOR NO KEY UPDATE OF u;

-- name: SetIdentity :exec
INSERT INTO identities (issuer, subject, user_id, invited) VALUES (@issuer, @subject, @user_id, @invited)
ON CONFLICT (user_id, issuer) DO UPDATE SET subject = excluded.subject, invited = excluded.invited;

-- name: InviteIdentity :execrows
UPDATE identities SET invited = true WHERE user_id = @user_id AND issuer = @issuer AND NOT invited;

-- name: DeleteIdentity :exec
DELETE FROM identities WHERE user_id = @user_id AND issuer = @issuer;

-- name: GetSubject :one
SELECT coalesce((SELECT subject FROM identities WHERE user_id = @user_id AND issuer = @issuer), '')::text;

-- name: SetAdminByGroup :exec
UPDATE users SET admin_by_group = @admin_by_group WHERE id = @user_id;

-- name: UserNameIsTaken :one
SELECT EXISTS (SELECT FROM users WHERE tenant_id = @tenant_id AND lower(name) = lower(@name) AND role <> 'team');

-- name: FindTenant :one
SELECT id FROM tenants WHERE @name_or_id::text IN (name, id::text);

-- Each team of a tenant, with a user's role in it, which is empty if they have none.
-- name: ListPlacesInTeams :many
SELECT t.id, t.name, coalesce(m.role, '')::text AS role, coalesce(m.by_group, false)::boolean AS by_group
FROM users t LEFT JOIN team_members m ON m.team_id = t.id AND m.user_id = @user_id
WHERE t.tenant_id = @tenant_id AND t.role = 'team' AND t.deleted_at IS NULL ORDER BY t.id;

-- name: MarkMemberByGroup :exec
UPDATE team_members SET by_group = true WHERE team_id = @team_id AND user_id = @user_id;

-- name: Vouch :exec
UPDATE identities SET vouched_until = now() + @lifetime::interval WHERE issuer = @issuer AND subject = @subject;
