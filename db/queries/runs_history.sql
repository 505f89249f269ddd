-- name: GetRun :one
SELECT sqlc.embed(r), v.name AS task_name, v.kind
FROM runs r JOIN task_revisions v USING (task_id, revision)
WHERE r.id = @id AND r.owner_id = ANY(@owners::uuid[]);

-- The attempt that came so many retries after a run, or before it.
-- name: GetOtherAttempt :one
SELECT other.id
FROM runs r JOIN runs other ON other.task_id = r.task_id AND other.queued_at >= r.first_queued_at
WHERE r.id = @id AND other.retries = r.retries + @step::integer AND other.first_queued_at = r.first_queued_at
  AND other.lane = r.lane AND other.scheduled_for IS NOT DISTINCT FROM r.scheduled_for AND other.skip_reason IS NULL
ORDER BY other.queued_at LIMIT 1;

-- Provisional runs lie in the future, as a rule, so the scan starts no later than now.
-- name: ListRuns :many
SELECT sqlc.embed(r), v.name AS task_name, v.kind
FROM runs r JOIN task_revisions v USING (task_id, revision)
WHERE r.owner_id = @owner_id AND NOT provisional(r)
  AND r.task_id NOT IN (SELECT id FROM tasks WHERE id = @owner_id AND role = 'conversation')
  AND (r.queued_at, r.id) < (least(@before::timestamptz, statement_timestamp() + interval '1 millisecond'), @before_id::uuid)
  AND r.queued_at >= @since
  AND (sqlc.narg(task_id)::uuid IS NULL OR r.task_id = sqlc.narg(task_id))
  AND (sqlc.narg(group_id)::uuid IS NULL OR r.task_id IN (SELECT id FROM tasks WHERE group_id = sqlc.narg(group_id)))
  AND NOT (@exclude_built_in::boolean AND r.task_id IN (SELECT id FROM tasks WHERE declared_by = 'host'))
  AND (@status::text = '' OR r.status = @status)
  AND (@trigger_source::text = '' OR r.trigger_source = @trigger_source)
  AND (sqlc.narg(root_run_id)::uuid IS NULL OR r.id = sqlc.narg(root_run_id) OR r.root_run_id = sqlc.narg(root_run_id))
  AND (@kind::text = '' OR v.kind = @kind)
  AND (cardinality(@words::text[]) = 0 OR concat_ws(' ', v.name, r.summary, r.error_detail) ~ ALL(@words))
ORDER BY r.queued_at DESC, r.id DESC
LIMIT @page_size;

-- name: LastRuns :many
SELECT sqlc.embed(r), v.name AS task_name, v.kind
FROM runs r JOIN task_revisions v USING (task_id, revision)
WHERE r.id IN (
    SELECT (SELECT l.id FROM runs l WHERE l.task_id = t.id AND NOT provisional(l) AND skip_reason IS DISTINCT FROM 'not_primary' ORDER BY queued_at DESC, id DESC LIMIT 1)
    FROM tasks t WHERE t.id = ANY(@task_ids::uuid[])
);

-- name: RecentStatuses :many
SELECT t.id, array(
    SELECT status FROM runs l
    WHERE task_id = t.id AND NOT provisional(l) AND NOT dry_run AND coalesce(skip_reason, '') NOT IN ('not_primary', 'unchanged')
    ORDER BY queued_at DESC, id DESC LIMIT @runs
)::text[] AS statuses
FROM tasks t WHERE t.id = ANY(@task_ids::uuid[]);

-- name: SlotHistory :many
WITH covering AS (
    SELECT r.scheduled_for AS slot, r.attempt, r.started_at IS NOT NULL OR r.finished_at IS NULL OR r.skip_reason = 'unchanged' AS ran
    FROM runs r WHERE r.task_id = @task_id AND r.scheduled_for = ANY(@slots::timestamptz[])
    UNION ALL
    SELECT asked.slot, r.attempt, true
    FROM runs r JOIN unnest(@slots::timestamptz[]) AS asked (slot) ON asked.slot > r.scheduled_for AND asked.slot <= r.last_slot
    WHERE r.task_id = @task_id AND r.last_slot IS NOT NULL
)
SELECT slot::timestamptz AS slot, max(attempt)::integer AS last_attempt, bool_or(ran)::boolean AS ran FROM covering GROUP BY slot;

-- name: CountDepths :one
SELECT count(*) FILTER (WHERE status = 'QUEUED' AND ready_at <= now()) AS ready,
       count(*) FILTER (WHERE status = 'QUEUED' AND coalesce(ready_at > now(), true)) AS held,
       count(*) FILTER (WHERE status = 'RUNNING') AS running,
       count(*) FILTER (WHERE status = 'AWAITING_APPROVAL') AS awaiting,
       (SELECT count(*) FROM events) AS events
FROM runs r WHERE finished_at IS NULL AND ping_by IS NULL AND NOT provisional(r);
