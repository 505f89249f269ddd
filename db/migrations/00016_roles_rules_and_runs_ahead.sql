-- +goose Up
-- Services of the release before may be running. After this they can neither fire nor claim a run, but an executor can end those that it holds.
-- For that it needs runs.plan_id, runs.crowded and task_revisions.scope, which nothing else uses.
LOCK TABLE runs, task_revisions;

-- It could not pause a task for its failures, or note that its money is spent. The migration is tried again when no run may come to that.
-- +goose StatementBegin
DO $$ BEGIN
    IF EXISTS (
        SELECT FROM runs r JOIN tasks t ON t.id = r.task_id JOIN task_revisions v ON (v.task_id, v.revision) = (t.id, t.revision)
        WHERE r.finished_at IS NULL AND r.lease_expires_at > now()
        GROUP BY t.id, v.task_id, v.revision
        HAVING t.failure_streak + count(*) >= nullif((v.spec ->> 'pause_after_failures')::integer, 0) OR v.spec -> 'budget' ?| '{daily_usd,monthly_usd}'
    ) THEN
        RAISE object_in_use USING MESSAGE = 'waiting for the end of a run that could pause its task, or use up its daily or monthly budget';
    END IF;
END $$;
-- +goose StatementEnd

DROP VIEW draft_runs, fired_runs, draftable_tasks, admissible_runs, releasable_runs;

-- A run that was written before its slot, and has been neither claimed nor confirmed since. Its task is already advanced past the slot.
ALTER TABLE runs ADD COLUMN ahead boolean NOT NULL DEFAULT false;
UPDATE runs SET ahead = true WHERE finished_at IS NULL AND status = 'QUEUED' AND started_at IS NULL AND plan_id IN (SELECT id FROM plans);
DROP TABLE plans;
ALTER TABLE runs RENAME COLUMN crowded TO bulk;
ALTER TABLE runs ADD COLUMN crowded boolean NOT NULL DEFAULT false;

-- Such a run may be taken back while its slot is still to come, or if no dispatcher was there when it came. No answer shows it then.
-- +goose StatementBegin
CREATE FUNCTION provisional(r runs) RETURNS boolean LANGUAGE sql STABLE AS $$
    SELECT r.ahead AND r.finished_at IS NULL
       AND (r.ready_at > statement_timestamp() OR r.publish_at < statement_timestamp() - interval '5 seconds')
$$;
-- +goose StatementEnd

-- A held run waits for room under its task's concurrency or its tenant's quota, and has no time at which it is ready.
-- +goose StatementBegin
CREATE FUNCTION held(r runs) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
    SELECT r.finished_at IS NULL AND r.ready_at IS NULL
$$;
-- +goose StatementEnd

-- The turns of a user's conversations are the runs of one task, which has the user's own ID.
ALTER TABLE tasks ADD COLUMN role text NOT NULL DEFAULT 'scheduled' CHECK (role IN ('scheduled', 'conversation'));
UPDATE tasks SET role = 'conversation', deleted_at = NULL WHERE id = owner_id;

-- Whether a task is one that people see and edit.
-- +goose StatementBegin
CREATE FUNCTION listed(t tasks) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
    SELECT t.deleted_at IS NULL AND t.role = 'scheduled'
$$;
-- +goose StatementEnd

-- A policy.Rules, in its JSON form. Lengths of time are in nanoseconds.
ALTER TABLE task_revisions ADD COLUMN rules jsonb;
UPDATE task_revisions SET rules = jsonb_strip_nulls(jsonb_build_object(
    'Cron', cron, 'Timezone', timezone, 'Dialect', dialect, 'Jitter', jitter * 1000000000::bigint,
    'Start', to_char(start_at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"'), 'End', to_char(end_at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"'),
    'Route', route, 'Scope', scope, 'Parallel', parallel, 'MaxInFlight', max_in_flight, 'MaxExecutions', max_executions,
    'CatchUp', catch_up, 'CatchUpWindow', catch_up_window * 1000000000::bigint));
ALTER TABLE task_revisions ALTER COLUMN rules SET NOT NULL,
    DROP COLUMN packed, DROP COLUMN cron, DROP COLUMN timezone, DROP COLUMN dialect, DROP COLUMN start_at, DROP COLUMN end_at,
    ALTER COLUMN scope SET DEFAULT 'any', DROP COLUMN parallel, DROP COLUMN max_in_flight, DROP COLUMN max_executions,
    DROP COLUMN catch_up, DROP COLUMN catch_up_window, DROP COLUMN jitter;
