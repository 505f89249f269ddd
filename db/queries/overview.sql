-- name: FailingTasks :many
SELECT t.id, v.name, t.failure_streak, t.pause_reason
FROM tasks t JOIN task_revisions v ON (v.task_id, v.revision) = (t.id, t.revision)
WHERE t.owner_id = ANY(@owners::uuid[]) AND listed(t)
  AND (t.failure_streak > 0 AND t.pause_reason IS DISTINCT FROM 'manual' OR t.pause_reason IN ('consecutive_failures', 'plugin_unavailable', 'schedule_invalid'))
ORDER BY t.failure_streak DESC, v.name, t.id
LIMIT @most;

-- name: LastFailures :many
SELECT sqlc.embed(r), v.name AS task_name, v.kind
FROM runs r JOIN task_revisions v USING (task_id, revision)
WHERE r.id IN (
    SELECT (SELECT id FROM runs WHERE task_id = t.id AND failure_stands ORDER BY queued_at DESC, id DESC LIMIT 1)
    FROM tasks t WHERE t.id = ANY(@task_ids::uuid[]) AND t.failure_streak > 0
);

-- name: SkippedSlots :many
SELECT t.id, v.name, r.skip_reason::text AS reason, least(sum(r.slot_count), 2e9)::integer AS slots, max(r.queued_at)::timestamptz AS last_at
FROM runs r JOIN tasks t ON t.id = r.task_id JOIN task_revisions v ON (v.task_id, v.revision) = (t.id, t.revision)
WHERE r.owner_id = @owner_id AND r.queued_at >= @since AND r.skip_reason NOT IN ('not_primary', 'unchanged', 'calendar', 'upstream_failed') AND listed(t)
GROUP BY t.id, v.name, r.skip_reason
ORDER BY last_at DESC, t.id
LIMIT @most;

-- name: UndeliveredMessages :many
SELECT c.id, c.name, count(*)::integer AS messages, max(d.created_at)::timestamptz AS last_at,
       coalesce((array_agg(d.last_error ORDER BY d.created_at DESC))[1], '')::text AS last_error
FROM channels c JOIN deliveries d ON d.channel_id = c.id
WHERE c.owner_id = @owner_id AND d.created_at >= @since AND d.status <> 'DELIVERED' AND d.last_error IS NOT NULL AND d.topic <> 'test'
GROUP BY c.id
ORDER BY last_at DESC, c.id
LIMIT @most;

-- name: LatestResults :many
SELECT sqlc.embed(r), v.name AS task_name, v.kind
FROM runs r JOIN task_revisions v USING (task_id, revision)
WHERE r.id IN (
    SELECT (SELECT id FROM runs WHERE task_id = t.id AND status = 'SUCCEEDED' AND NOT dry_run ORDER BY queued_at DESC, id DESC LIMIT 1)
    FROM tasks t WHERE t.owner_id = @owner_id AND listed(t)
)
ORDER BY r.finished_at DESC
LIMIT @most;

-- name: TimelineTasks :many
SELECT sqlc.embed(t), v.name, v.rules
FROM tasks t JOIN task_revisions v ON (v.task_id, v.revision) = (t.id, t.revision)
WHERE t.owner_id = @owner_id AND listed(t)
  AND (t.next_run_at < @until::timestamptz OR EXISTS (SELECT FROM runs r WHERE r.task_id = t.id AND r.queued_at >= @since))
ORDER BY t.failure_streak = 0, v.name, t.id
LIMIT @most;

-- name: TimelineMarks :many
SELECT task_id, status, max(queued_at)::timestamptz AS at, count(*)::integer AS runs, (array_agg(id ORDER BY queued_at DESC))[1]::uuid AS run_id
FROM runs r
WHERE NOT provisional(r) AND task_id = ANY(@task_ids::uuid[]) AND queued_at >= @since AND NOT dry_run
  AND coalesce(skip_reason, '') NOT IN ('not_primary', 'unchanged')
GROUP BY task_id, status, date_bin(@period::interval, queued_at, 'epoch')
ORDER BY at;

-- name: SpendByTask :many
SELECT t.id, v.name, sum(s.usd)::double precision AS month_usd,
       coalesce(sum(s.usd) FILTER (WHERE s.day > current_date - 7), 0)::double precision AS week_usd
FROM task_spend s JOIN tasks t ON t.id = s.task_id JOIN task_revisions v ON (v.task_id, v.revision) = (t.id, t.revision)
WHERE t.owner_id = @owner_id AND s.day > current_date - 30
GROUP BY t.id, v.name
ORDER BY month_usd DESC, t.id
LIMIT @most;
