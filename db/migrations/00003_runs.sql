-- +goose Up
CREATE TABLE runs (
    id               uuid        PRIMARY KEY,
    task_id          uuid        NOT NULL,
    revision         integer     NOT NULL,
    owner_id         uuid        NOT NULL,
    status           text        NOT NULL CHECK (status IN (
                         'QUEUED', 'RUNNING', 'AWAITING_APPROVAL', 'SUCCEEDED', 'FAILED', 'SKIPPED', 'CANCELLED')),
    trigger_source   text        NOT NULL,
    scheduled_for    timestamptz,
    slot_count       integer     NOT NULL DEFAULT 1 CHECK (slot_count > 0),
    -- The node, where each node has a row for the slot; else empty. Concurrency is counted by lane.
    lane             text        NOT NULL DEFAULT '',
    attempt          integer     NOT NULL DEFAULT 1,
    -- Not attempt - 1, because a backfill of a skipped slot starts at attempt 2.
    retries          integer     NOT NULL DEFAULT 0,
    -- Before the claim, the node that the run is meant for, if any. After it, the node that ran it.
    node_id          text,
    queued_at        timestamptz NOT NULL DEFAULT now(),
    -- A retry inherits this. It tells which runs came of one run-now, as they have no slot to share.
    first_queued_at  timestamptz NOT NULL DEFAULT now(),
    -- NULL while the run is held behind others.
    ready_at         timestamptz,
    -- The outbox: when to put the run on the bus, again if need be. Only a claim clears it.
    publish_at       timestamptz,
    -- Rises each time the run is offered anew. Claims and writes under an older one do nothing.
    generation       integer     NOT NULL DEFAULT 1,
    started_at       timestamptz,
    lease_expires_at timestamptz,
    cancel_requested boolean     NOT NULL DEFAULT false,
    finished_at      timestamptz,
    session_id       uuid,
    summary          text,
    skip_reason      text,
    error_class      text,
    error_detail     text,
    -- It failed and was not retried.
    failure_stands   boolean     NOT NULL DEFAULT false,
    usage            jsonb,
    result           jsonb,
    FOREIGN KEY (task_id, revision) REFERENCES task_revisions,
    CONSTRAINT finished_is_final CHECK ((finished_at IS NULL) = (status IN ('QUEUED', 'RUNNING', 'AWAITING_APPROVAL'))),
    CONSTRAINT running_is_leased CHECK ((lease_expires_at IS NOT NULL) = (status = 'RUNNING')),
    CONSTRAINT ready_is_in_outbox CHECK ((publish_at IS NOT NULL) = (status = 'QUEUED' AND ready_at IS NOT NULL)),
    CONSTRAINT skip_has_reason CHECK ((skip_reason IS NOT NULL) = (status = 'SKIPPED')),
    CONSTRAINT failure_has_class CHECK ((error_class IS NOT NULL) = (status = 'FAILED'))
);
CREATE UNIQUE INDEX runs_slot ON runs (task_id, scheduled_for, lane, attempt) WHERE scheduled_for IS NOT NULL;
CREATE INDEX runs_by_task ON runs (task_id, queued_at, id);
CREATE INDEX runs_by_owner ON runs (owner_id, queued_at, id);
CREATE INDEX runs_unfinished ON runs (task_id) WHERE finished_at IS NULL;
CREATE INDEX runs_outbox ON runs (publish_at) WHERE publish_at IS NOT NULL;
CREATE INDEX runs_held ON runs (task_id) WHERE status = 'QUEUED' AND ready_at IS NULL;

-- Held runs for which their lane now has room, oldest slot first.
CREATE VIEW releasable_runs AS
SELECT held.id, held.task_id
FROM (
    SELECT id, task_id, lane,
           row_number() OVER (PARTITION BY task_id, lane ORDER BY coalesce(scheduled_for, queued_at), id) AS place
    FROM runs
    WHERE status = 'QUEUED' AND ready_at IS NULL
) held
JOIN tasks t ON t.id = held.task_id
JOIN task_revisions v ON (v.task_id, v.revision) = (t.id, t.revision)
WHERE CASE WHEN held.place <= v.max_in_flight THEN held.place + (
    SELECT count(*) FROM runs ahead
    WHERE ahead.task_id = held.task_id AND ahead.lane = held.lane
      AND ahead.finished_at IS NULL AND ahead.ready_at IS NOT NULL
) <= v.max_in_flight END;

-- For a run of an all_node task, the other nodes' runs for the same slot or run-now.
CREATE VIEW sibling_runs AS
SELECT r.id AS run_id, s.finished_at, s.failure_stands
FROM runs r JOIN runs s ON s.task_id = r.task_id AND s.lane <> r.lane AND s.queued_at >= r.first_queued_at
WHERE r.lane <> '' AND s.first_queued_at = r.first_queued_at AND s.scheduled_for IS NOT DISTINCT FROM r.scheduled_for;

-- An executor's lease on life. Of those that serve a route, the one that has held its lease longest is primary.
CREATE TABLE nodes (
    id               text        PRIMARY KEY,
    routes           text[]      NOT NULL,
    slots            integer     NOT NULL,
    active_runs      integer     NOT NULL,
    joined_at        timestamptz NOT NULL DEFAULT now(),
    lease_expires_at timestamptz NOT NULL,
    -- The process that has the name.
    instance         uuid        NOT NULL DEFAULT gen_random_uuid(),
    draining         boolean     NOT NULL DEFAULT false
);

-- Those that take runs.
CREATE VIEW open_nodes AS SELECT id, routes, joined_at FROM nodes WHERE lease_expires_at > now() AND NOT draining;

CREATE TABLE sessions (
    id         uuid        PRIMARY KEY,
    owner_id   uuid        NOT NULL REFERENCES users,
    name       text        NOT NULL,
    origin     text        NOT NULL CHECK (origin IN ('SCHEDULED', 'INTERACTIVE')),
    run_id     uuid        UNIQUE REFERENCES runs ON DELETE CASCADE,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX sessions_by_owner ON sessions (owner_id, created_at, id);

-- Append-only. Text is stored in the pieces in which it arrived.
CREATE TABLE session_events (
    session_id uuid        NOT NULL REFERENCES sessions ON DELETE CASCADE,
    seq        integer     NOT NULL,
    role       text        NOT NULL,
    type       text        NOT NULL,
    content    text        NOT NULL,
    call_id    text        NOT NULL,
    tool       text        NOT NULL,
    input      text        NOT NULL,
    is_error   boolean     NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (session_id, seq)
);
