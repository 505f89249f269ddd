-- +goose Up
-- Runs that were written ahead of their slot, and go to one queue when it comes. A dispatcher
-- fires them all by deleting this row. Until then they are drafts, which no answer shows.
CREATE TABLE plans (
    id         uuid        PRIMARY KEY,
    due_at     timestamptz NOT NULL,
    -- A plan that nobody has fired by now never will be: its drafts are withdrawn, and the catch-up rules decide.
    expires_at timestamptz NOT NULL,
    route      text        NOT NULL,
    crowded    boolean     NOT NULL,
    run_ids    uuid[]      NOT NULL
);

-- No foreign key: firing a plan must not have to touch its runs.
ALTER TABLE runs ADD COLUMN plan_id uuid,
                 ADD COLUMN crowded boolean NOT NULL DEFAULT false;

-- A task has at most one. Its own row is already advanced past the draft's slot.
CREATE VIEW draft_runs AS
SELECT r.id, r.task_id, r.scheduled_for, r.plan_id
FROM runs r JOIN plans p ON p.id = r.plan_id
WHERE r.finished_at IS NULL;

CREATE VIEW fired_runs AS
SELECT r.* FROM runs r WHERE NOT EXISTS (SELECT FROM plans p WHERE p.id = r.plan_id);

-- Tasks whose next slot will be one plain run, unless someone takes the task's lock first.
CREATE VIEW draftable_tasks AS
SELECT t.id, t.tenant_id, t.owner_id, t.due_at
FROM tasks t
JOIN task_revisions v ON (v.task_id, v.revision) = (t.id, t.revision)
JOIN accounts a ON a.id = t.owner_id
WHERE v.scope = 'any' AND (v.max_executions = 0 OR t.execution_count + 1 < v.max_executions)
  AND a.effectively_enabled AND coalesce(t.exhausted_until <= t.due_at, true)
  AND NOT EXISTS (SELECT FROM throttled_users u WHERE u.id = t.owner_id)
  -- Not EXISTS, which the planner may turn into a reading of all unfinished runs for each task.
  AND (SELECT true FROM runs r WHERE r.task_id = t.id AND r.finished_at IS NULL LIMIT 1) IS NULL;

-- The spec again, in protobuf's binary form, which is quicker for a claim to read. NULL for a large one, and in older rows.
ALTER TABLE task_revisions ADD COLUMN packed bytea;

-- Each claim and each success asks whether its task is among these few.
CREATE INDEX tasks_deleted ON tasks (id) WHERE deleted_at IS NOT NULL;
CREATE INDEX tasks_failing ON tasks (id) WHERE failure_streak > 0;

-- A claim changes no indexed column, and finds room on the row's own page, so it writes no
-- index entry. That makes it three times as quick, for a heap that is twice the size.
ALTER TABLE runs SET (fillfactor = 40);

-- So a claim leaves publish_at as it is, and the first renewal or the run's end clears it.
ALTER TABLE runs DROP CONSTRAINT ready_is_in_outbox,
                 ADD CONSTRAINT ready_is_in_outbox CHECK (
                     status = 'RUNNING' OR (publish_at IS NOT NULL) = (status = 'QUEUED' AND ready_at IS NOT NULL));

-- And no index names status.
DROP INDEX runs_held;
CREATE INDEX runs_held ON runs (task_id) WHERE finished_at IS NULL AND ready_at IS NULL;

CREATE OR REPLACE VIEW releasable_runs AS
SELECT held.id, held.task_id
FROM (
    SELECT id, task_id, lane,
           row_number() OVER (PARTITION BY task_id, lane ORDER BY coalesce(scheduled_for, queued_at), id) AS place
    FROM runs
    WHERE finished_at IS NULL AND ready_at IS NULL
) held
JOIN tasks t ON t.id = held.task_id
JOIN task_revisions v ON (v.task_id, v.revision) = (t.id, t.revision)
WHERE CASE WHEN held.place <= v.max_in_flight THEN held.place + (
    SELECT count(*) FROM runs ahead
    WHERE ahead.task_id = held.task_id AND ahead.lane = held.lane
      AND ahead.finished_at IS NULL AND ahead.ready_at IS NOT NULL
) <= v.max_in_flight END;
