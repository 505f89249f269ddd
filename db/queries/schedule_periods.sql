-- name: OpenPeriod :exec
INSERT INTO schedule_spans (task_id, revision, began_at) VALUES (@task_id, @revision, @began_at);

-- name: ClosePeriods :exec
UPDATE schedule_spans s SET ended_at = closing.ended_at
FROM (SELECT unnest(@task_ids::uuid[]) AS task_id, unnest(@ends::timestamptz[]) AS ended_at) closing
WHERE s.task_id = closing.task_id AND s.task_id = ANY(@task_ids::uuid[]) AND s.ended_at IS NULL;

-- With no ORDER BY, they come as they are stored. Tasks that fire together are rewritten together, so their runs tend to be neighbours
-- too, and an audit that is larger than PostgreSQL's cache does not read a page for each run.
-- name: TaskIDsToAudit :many
SELECT t.id FROM tasks t
WHERE t.role = 'scheduled' AND coalesce(t.deleted_at >= @since::timestamptz, true)
  AND (@everyone::boolean OR t.owner_id = ANY(@owners::uuid[]))
  AND (sqlc.narg(task_id)::uuid IS NULL OR t.id = sqlc.narg(task_id))
  AND NOT (@exclude_built_in::boolean AND t.declared_by IS NOT DISTINCT FROM 'host');

-- A task may have been transferred since it was chosen.
-- name: TasksToAudit :many
SELECT t.id, t.next_run_at, t.pruned_through, v.name, now()::timestamptz AS now,
       (SELECT a.scheduled_for FROM runs a WHERE a.task_id = t.id AND provisional(a)) AS ahead_for
FROM tasks t JOIN task_revisions v ON (v.task_id, v.revision) = (t.id, t.revision)
WHERE t.id = ANY(@ids::uuid[]) AND (@everyone::boolean OR t.owner_id = ANY(@owners::uuid[]));

-- name: PeriodsToAudit :many
SELECT s.task_id, s.began_at, s.ended_at, v.rules
FROM schedule_spans s JOIN task_revisions v USING (task_id, revision)
WHERE s.task_id = ANY(@task_ids::uuid[]) AND s.began_at < @until::timestamptz AND coalesce(s.ended_at >= @since::timestamptz, true)
ORDER BY s.task_id, s.began_at;

-- The rows come task by task, in the order given, as a lateral join can only be a loop. The last row before
-- the window comes too, since it may stand for a stretch that reaches into it.
-- name: RunsToAudit :many
SELECT audited.* FROM unnest(@task_ids::uuid[]) AS given (id) CROSS JOIN LATERAL (
    SELECT r.task_id, r.id, r.scheduled_for::timestamptz AS scheduled_for, r.slot_count, r.lane, r.started_at, r.finished_at,
           (v.rules ->> 'Scope')::text AS scope, (v.rules -> 'Parallel')::boolean AS parallel,
           (r.trigger_source = 'SCHEDULED' AND r.retries = 0 AND r.root_run_id IS NULL)::boolean AS planned, coalesce(r.skip_reason, '')::text AS skip_reason, r.last_slot,
           (r.error_class IS NOT DISTINCT FROM 'no_ping' AND r.started_at IS NULL)::boolean AS silent
    FROM runs r JOIN task_revisions v USING (task_id, revision)
    WHERE NOT provisional(r) AND r.task_id = given.id AND r.skip_reason IS DISTINCT FROM 'not_primary' AND r.trigger_source <> 'AFTER'
      AND r.scheduled_for < @until::timestamptz AND r.scheduled_for >= coalesce((
          SELECT max(b.scheduled_for) FROM runs b
          WHERE NOT provisional(b) AND b.task_id = given.id AND b.scheduled_for < @since::timestamptz AND b.trigger_source = 'SCHEDULED'), @since::timestamptz)
    ORDER BY r.scheduled_for, r.started_at, r.id
) audited
LIMIT @most;
