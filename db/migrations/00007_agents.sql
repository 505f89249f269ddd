-- +goose Up
ALTER TABLE tenants ADD COLUMN tool_policy jsonb NOT NULL DEFAULT '{}';

-- Until then the task's slots are skipped, because its budget is spent.
ALTER TABLE tasks ADD COLUMN exhausted_until timestamptz;

-- How much of its time limit a run had used when it last stopped for an approval.
ALTER TABLE runs ADD COLUMN worked interval NOT NULL DEFAULT '0',
                 ADD COLUMN claimed_at timestamptz;
CREATE INDEX runs_by_session ON runs (session_id, queued_at) WHERE session_id IS NOT NULL;

-- Whose grants, budget and memory the session's turns use. For a session that a
-- person started, it is the hidden task that carries their turns.
ALTER TABLE sessions ADD COLUMN task_id uuid REFERENCES tasks,
                     -- The settings of its turns, as a belfry.v1.Task, where it has no task to take them from.
                     ADD COLUMN spec jsonb,
                     ADD COLUMN files_saved boolean NOT NULL DEFAULT false;
UPDATE sessions s SET task_id = r.task_id FROM runs r WHERE r.id = s.run_id;
ALTER TABLE sessions ALTER COLUMN task_id SET NOT NULL;

-- What a model needs back with its tool calls, and people never see.
ALTER TABLE session_events ADD COLUMN reasoning text NOT NULL DEFAULT '';

ALTER TABLE events ADD COLUMN data jsonb NOT NULL DEFAULT '{}';
ALTER TABLE notifications ADD COLUMN data jsonb NOT NULL DEFAULT '{}';

CREATE TABLE session_files (
    session_id uuid    NOT NULL REFERENCES sessions ON DELETE CASCADE,
    path       text    NOT NULL,
    content    bytea   NOT NULL,
    kind       text    NOT NULL CHECK (kind IN ('file', 'executable', 'folder', 'link')),
    PRIMARY KEY (session_id, path)
);

CREATE TABLE memory_files (
    task_id    uuid    NOT NULL REFERENCES tasks,
    path       text    NOT NULL,
    content    bytea   NOT NULL,
    kind       text    NOT NULL CHECK (kind IN ('file', 'executable', 'folder', 'link')),
    PRIMARY KEY (task_id, path)
);

CREATE TABLE skills (
    owner_id    uuid        NOT NULL REFERENCES users,
    name        text        NOT NULL,
    description text        NOT NULL,
    content     text        NOT NULL,
    updated_at  timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (owner_id, name)
);

CREATE TABLE integrations (
    id         uuid        PRIMARY KEY,
    tenant_id  uuid        NOT NULL REFERENCES tenants,
    kind       text        NOT NULL CHECK (kind IN ('app', 'mcp', 'agent')),
    name       text        NOT NULL,
    disabled   boolean     NOT NULL,
    -- A belfry.v1.Integration in its JSON form, without its secrets.
    spec       jsonb       NOT NULL,
    -- One with only its secrets, sealed; NULL if it has none.
    sealed     bytea,
    created_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (tenant_id, kind, name)
);

-- Prices are in dollars for a million tokens.
CREATE TABLE models (
    name               text    PRIMARY KEY,
    -- Some executor has had it.
    configured         boolean NOT NULL DEFAULT false,
    is_default         boolean NOT NULL DEFAULT false,
    input_price        double precision,
    output_price       double precision,
    cached_input_price double precision,
    context_tokens     integer
);

-- Apart from runs, so that retention does not refill a budget. The day is the task's own.
CREATE TABLE task_spend (
    task_id uuid             NOT NULL REFERENCES tasks,
    day     date             NOT NULL,
    usd     double precision NOT NULL,
    PRIMARY KEY (task_id, day)
);

CREATE TABLE grants (
    id           uuid        PRIMARY KEY,
    owner_id     uuid        NOT NULL REFERENCES users,
    task_id      uuid        NOT NULL REFERENCES tasks,
    target       text        NOT NULL,
    use_count    integer     NOT NULL DEFAULT 0,
    created_at   timestamptz NOT NULL DEFAULT now(),
    last_used_at timestamptz,
    UNIQUE (task_id, target)
);
CREATE INDEX grants_by_owner ON grants (owner_id, created_at, id);

-- A row with no decision waits only for as long as its run does.
CREATE TABLE approvals (
    id         uuid        PRIMARY KEY,
    owner_id   uuid        NOT NULL REFERENCES users,
    run_id     uuid        NOT NULL REFERENCES runs ON DELETE CASCADE,
    session_id uuid        NOT NULL REFERENCES sessions ON DELETE CASCADE,
    call_id    text        NOT NULL,
    tool       text        NOT NULL,
    target     text        NOT NULL,
    input      text        NOT NULL,
    can_always boolean     NOT NULL,
    decision   text        CHECK (decision IN ('APPROVED', 'REJECTED')),
    decided_by text        CHECK ((decided_by IS NULL) = (decision IS NULL)),
    reason     text,
    grant_id   uuid,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz,
    decided_at timestamptz,
    -- Set before the approved call is made, so that it is made at most once.
    spent      boolean     NOT NULL DEFAULT false
);
CREATE INDEX approvals_by_owner ON approvals (owner_id, created_at, id);
CREATE INDEX approvals_by_run ON approvals (run_id);
CREATE INDEX approvals_by_session ON approvals (session_id);
CREATE UNIQUE INDEX approvals_one_waits ON approvals (run_id) WHERE decision IS NULL;
