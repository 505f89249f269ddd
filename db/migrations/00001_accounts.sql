-- +goose Up
CREATE TABLE settings (
    only_row                  boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    enabled                   boolean NOT NULL DEFAULT true,
    shell_enabled             boolean NOT NULL DEFAULT true,
    retention_days            integer NOT NULL DEFAULT 90 CHECK (retention_days >= 0),
    retention_count           integer NOT NULL DEFAULT 0 CHECK (retention_count >= 0),
    executor_log_level        text    NOT NULL DEFAULT '',
    workspace_retention_hours integer NOT NULL DEFAULT 24 CHECK (workspace_retention_hours >= 0)
);
INSERT INTO settings DEFAULT VALUES;

CREATE TABLE tenants (
    id                 uuid        PRIMARY KEY,
    name               text        NOT NULL UNIQUE,
    enabled_by_default boolean     NOT NULL DEFAULT true,
    created_at         timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE users (
    id         uuid        PRIMARY KEY,
    tenant_id  uuid        NOT NULL REFERENCES tenants,
    name       text        NOT NULL,
    role       text        NOT NULL CHECK (role IN ('user', 'admin', 'system')),
    enabled    boolean,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE UNIQUE INDEX users_name ON users (tenant_id, lower(name));

-- The first tenant's admins operate the deployment. Its system user owns the
-- tasks that plugins declare, and has no token.
INSERT INTO tenants (id, name) VALUES ('00000000-0000-0000-0000-000000000001', 'default');
INSERT INTO users (id, tenant_id, name, role)
VALUES ('00000000-0000-0000-0000-000000000002', '00000000-0000-0000-0000-000000000001', '(system)', 'system');

-- Users, with the three switches resolved. Upkeep goes on whatever they say.
CREATE VIEW accounts AS
SELECT u.id, u.tenant_id, u.name, u.role, u.enabled, u.created_at,
       (u.role = 'system' OR s.enabled AND coalesce(u.enabled, t.enabled_by_default))::boolean AS effectively_enabled,
       (u.role = 'admin' AND u.tenant_id = '00000000-0000-0000-0000-000000000001')::boolean AS operator
FROM users u
JOIN tenants t ON t.id = u.tenant_id
CROSS JOIN settings s;

CREATE TABLE tokens (
    id         uuid        PRIMARY KEY,
    user_id    uuid        NOT NULL REFERENCES users,
    -- A link is good for one thing, once: to be traded for a browser token.
    kind       text        NOT NULL CHECK (kind IN ('api', 'link', 'browser')),
    name       text        NOT NULL,
    hash       bytea       NOT NULL UNIQUE,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz,
    revoked_at timestamptz
);
CREATE INDEX tokens_by_user ON tokens (user_id, created_at, id);
