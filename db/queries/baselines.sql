-- A check that finds nothing new reads no content.
-- name: Baselines :many
SELECT task_id, name, source, state, offered FROM baselines WHERE task_id = ANY(@task_ids::uuid[]);

-- name: BaselineContent :one
SELECT content FROM baselines WHERE task_id = @task_id AND name = @name AND source = @source AND state ->> 'digest' = @digest::text;

-- name: RefreshValidators :exec
UPDATE baselines SET state = jsonb_set(state, '{validators}', @validators::jsonb)
WHERE task_id = @task_id AND name = @name AND source = @source AND state ->> 'digest' = @digest::text;

-- name: NoteOffered :exec
INSERT INTO baselines (task_id, name, source, offered)
SELECT t.id, @name, @source, @offered FROM tasks t WHERE t.id = @task_id AND t.deleted_at IS NULL
ON CONFLICT (task_id, name, source) DO UPDATE SET offered = excluded.offered;

-- name: MoveBaseline :exec
INSERT INTO baselines AS b (task_id, name, source, state, content, taken_at)
SELECT t.id, @name, @source, @state, @content, @taken_at FROM tasks t WHERE t.id = @task_id AND t.deleted_at IS NULL
ON CONFLICT (task_id, name, source) DO UPDATE
SET state = excluded.state, content = excluded.content, taken_at = excluded.taken_at, offered = nullif(b.offered, excluded.content)
WHERE b.taken_at <= excluded.taken_at;

-- These are of inputs that the task no longer has. A trigger's body stays through the runs that have none.
-- name: DeleteOtherBaselines :exec
DELETE FROM baselines WHERE task_id = @task_id AND name <> 'trigger' AND source <> ALL(@sources::text[]) AND taken_at < @taken_at;

-- name: DeleteBaselines :exec
DELETE FROM baselines WHERE task_id = @task_id;

-- Each of these runs, which were skipped as unchanged, takes over the row of the slot before it if that was skipped likewise.
-- The newer row is the one to stay, because its message has not been acknowledged yet, and because lists go by its time.
-- name: MergeQuietChecks :exec
WITH pairs AS MATERIALIZED (
    SELECT r.id, earlier.id AS earlier_id, earlier.scheduled_for, earlier.slot_count
    FROM unnest(@run_ids::uuid[]) AS given (id)
    CROSS JOIN LATERAL (SELECT n.id, n.task_id, n.revision, n.scheduled_for FROM runs n WHERE n.id = given.id AND n.attempt = 1 LIMIT 1) r
    CROSS JOIN LATERAL (
        SELECT e.id, e.scheduled_for, e.slot_count FROM runs e
        WHERE e.id = (
                SELECT p.id FROM runs p WHERE p.task_id = r.task_id AND p.scheduled_for < r.scheduled_for
                ORDER BY p.scheduled_for DESC, p.lane DESC, p.attempt DESC LIMIT 1)
          AND e.skip_reason = 'unchanged' AND e.attempt = 1 AND e.revision = r.revision AND e.id <> ALL(@run_ids::uuid[])
          AND NOT EXISTS (SELECT FROM schedule_spans s WHERE s.task_id = r.task_id AND s.began_at >= e.scheduled_for AND s.began_at < r.scheduled_for)
        FOR UPDATE OF e SKIP LOCKED
    ) earlier
), merged AS (
    DELETE FROM runs WHERE runs.id = ANY(array(SELECT earlier_id FROM pairs)) RETURNING runs.id
)
UPDATE runs r SET last_slot = r.scheduled_for, scheduled_for = pairs.scheduled_for, slot_count = pairs.slot_count + 1
-- Counting the deleted rows first frees their slots.
FROM pairs WHERE r.id = pairs.id AND (SELECT count(*) FROM merged) > 0;
