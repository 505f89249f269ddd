-- +goose Up
CREATE TABLE groups (
    id         uuid        PRIMARY KEY,
    owner_id   uuid        NOT NULL REFERENCES users,
    name       text        NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE UNIQUE INDEX groups_name ON groups (owner_id, lower(name));

-- What changes as a task runs. What people wrote is in task_revisions.
CREATE TABLE tasks (
    id              uuid        PRIMARY KEY,
    tenant_id       uuid        NOT NULL REFERENCES tenants,
    owner_id        uuid        NOT NULL REFERENCES users,
    group_id        uuid        REFERENCES groups ON DELETE SET NULL,
    revision        integer     NOT NULL,
    -- NULL is ACTIVE.
    pause_reason    text,
    next_run_at     timestamptz,
    -- next_run_at plus the task's jitter.
    due_at          timestamptz,
    execution_count integer     NOT NULL DEFAULT 0,
    failure_streak  integer     NOT NULL DEFAULT 0,
    declared_by     text,
    created_at      timestamptz NOT NULL DEFAULT now(),
    updated_at      timestamptz NOT NULL DEFAULT now(),
    deleted_at      timestamptz,
    CONSTRAINT due_follows_next CHECK ((due_at IS NULL) = (next_run_at IS NULL)),
    CONSTRAINT only_active_is_due CHECK (due_at IS NULL OR pause_reason IS NULL AND deleted_at IS NULL)
);
CREATE INDEX tasks_due ON tasks (tenant_id, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX tasks_by_owner ON tasks (owner_id, created_at, id) WHERE deleted_at IS NULL;
CREATE INDEX tasks_by_group ON tasks (group_id) WHERE group_id IS NOT NULL;

-- Rows are never changed, so a run that names one keeps what it was asked to do.
CREATE TABLE task_revisions (
    task_id         uuid        NOT NULL REFERENCES tasks,
    revision        integer     NOT NULL,
    created_at      timestamptz NOT NULL DEFAULT clock_timestamp(),
    -- The input fields of a belfry.v1.Task, in its JSON form.
    spec            jsonb       NOT NULL,
    -- The rest is drawn from spec, so that dispatching never decodes it.
    name            text        NOT NULL,
    kind            text        NOT NULL,
    route           text        NOT NULL,
    cron            text        NOT NULL,
    timezone        text        NOT NULL,
    dialect         text        NOT NULL,
    start_at        timestamptz,
    end_at          timestamptz,
    scope           text        NOT NULL,
    parallel        boolean     NOT NULL,
    max_in_flight   integer     NOT NULL CHECK (max_in_flight > 0),
    max_executions  integer     NOT NULL,
    catch_up        text        NOT NULL,
    catch_up_window integer     NOT NULL,
    jitter          integer     NOT NULL,
    PRIMARY KEY (task_id, revision)
);

CREATE TABLE idempotency_keys (
    owner_id    uuid        NOT NULL REFERENCES users,
    -- What the key was given for: creating a task, or running a certain one.
    scope       text        NOT NULL,
    key         text        NOT NULL,
    fingerprint bytea       NOT NULL,
    result_ids  uuid[]      NOT NULL,
    created_at  timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (owner_id, scope, key)
);
