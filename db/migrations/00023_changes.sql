-- +goose Up
-- The record of who changed what. It names things by value, so that it outlives them.
CREATE TABLE changes (
    id           uuid        PRIMARY KEY,
    at           timestamptz NOT NULL DEFAULT clock_timestamp(),
    -- The owners who may read the row, and the tenants whose admins may.
    readers      uuid[]      NOT NULL,
    -- NULL is Belfry itself.
    actor_id     uuid,
    actor_name   text        NOT NULL,
    kind         text        NOT NULL,
    verb         text        NOT NULL,
    subject_id   text        NOT NULL,
    subject_name text        NOT NULL,
    task_id      uuid,
    -- The task's revision that the change made, or 0.
    revision     integer     NOT NULL DEFAULT 0,
    -- A belfry.v1.Change with only its fields, in its JSON form.
    detail       jsonb       NOT NULL DEFAULT '{}'
);
CREATE INDEX changes_by_time ON changes (at, id);
CREATE INDEX changes_by_reader ON changes USING gin (readers);
CREATE INDEX changes_by_task ON changes (task_id, revision) WHERE task_id IS NOT NULL;

ALTER TABLE runs ADD COLUMN started_by_id uuid, ADD COLUMN started_by text;
ALTER TABLE approvals ADD COLUMN decided_by_name text;

-- Whoever made a URL or a token knows it, so it ends when they leave.
ALTER TABLE tokens ADD COLUMN made_by uuid;
ALTER TABLE tasks ADD COLUMN trigger_made_by uuid, ADD COLUMN ping_made_by uuid;
UPDATE tasks SET trigger_made_by = owner_id WHERE trigger_hash IS NOT NULL;

ALTER TABLE users ADD COLUMN deactivated_at timestamptz;

-- Users, with the three switches resolved. A deactivated user is off, and no operator, whatever those say.
CREATE OR REPLACE VIEW accounts AS
SELECT u.id, u.tenant_id, u.name, u.role, u.enabled, u.created_at,
       (u.role = 'system' OR s.enabled AND coalesce(u.enabled, t.enabled_by_default) AND u.deactivated_at IS NULL)::boolean AS effectively_enabled,
       (u.role = 'admin' AND u.tenant_id = '00000000-0000-0000-0000-000000000001' AND u.deactivated_at IS NULL)::boolean AS operator,
       u.deactivated_at
FROM users u
JOIN tenants t ON t.id = u.tenant_id
CROSS JOIN settings s;
