-- +goose Up
-- A team is a row of users that nobody signs in as, so it owns things exactly as a person does.
ALTER TABLE users DROP CONSTRAINT users_role_check,
                  ADD CONSTRAINT users_role_check CHECK (role IN ('user', 'admin', 'system', 'team')),
                  -- A deleted team's row stays, because its deleted tasks refer to it.
                  ADD COLUMN deleted_at timestamptz CHECK (deleted_at IS NULL OR role = 'team');
DROP INDEX users_name;
CREATE UNIQUE INDEX users_name ON users (tenant_id, lower(name), (role = 'team')) WHERE deleted_at IS NULL;

CREATE TABLE team_members (
    team_id    uuid        NOT NULL REFERENCES users,
    user_id    uuid        NOT NULL REFERENCES users,
    role       text        NOT NULL CHECK (role IN ('viewer', 'responder', 'editor')),
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (team_id, user_id)
);
CREATE INDEX team_members_by_user ON team_members (user_id);

-- A team's secret whose value is that of a member who is no operator. No command is given one.
ALTER TABLE secrets ADD COLUMN set_by_editor boolean NOT NULL DEFAULT false;

-- Whose bell hears of an owner's tasks: the person's own, each member's for a team, and each operator's for Belfry itself.
CREATE VIEW listeners AS
SELECT id AS owner_id, id AS user_id FROM users WHERE role IN ('user', 'admin')
UNION ALL
SELECT team_id, user_id FROM team_members
UNION ALL
SELECT '00000000-0000-0000-0000-000000000002'::uuid, id FROM accounts WHERE operator;

-- Notifications as their user sees them. A request for approval is resolved once that approval no longer waits, whatever ended it.
-- An entry is hidden from whoever can no longer see its task.
DROP VIEW bell_entries;
CREATE VIEW bell_entries AS
SELECT n.id, n.user_id, n.type, n.title, n.description, n.task_id, n.run_id, n.data, n.created_at,
       n.task_id::text AS group_key, state.resolved, (n.dismissed OR state.resolved)::boolean AS dismissed,
       t.owner_id, (CASE WHEN o.role = 'team' THEN o.name ELSE '' END)::text AS team_name
FROM notifications n JOIN tasks t ON t.id = n.task_id JOIN users o ON o.id = t.owner_id CROSS JOIN LATERAL (
    SELECT (n.type = 'scheduled_task_awaiting_approval' AND NOT EXISTS (
        SELECT FROM approvals a JOIN runs r ON r.id = a.run_id
        WHERE a.id = (n.data ->> 'approval_id')::uuid AND a.decision IS NULL AND r.status = 'AWAITING_APPROVAL' AND a.expires_at > now()
    ))::boolean AS resolved
) state
WHERE EXISTS (SELECT FROM listeners l WHERE l.owner_id = t.owner_id AND l.user_id = n.user_id);

-- The integrations that each owner's tasks may use. One that names teams is for those alone.
CREATE VIEW usable_integrations AS
SELECT u.id AS owner_id, i.id, i.kind, i.name
FROM integrations i JOIN users u ON u.tenant_id = i.tenant_id
WHERE coalesce(i.spec -> 'team_ids' ? u.id::text, true);
