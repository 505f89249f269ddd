-- name: TaskIDsAfter :many
SELECT id FROM tasks WHERE id > @after ORDER BY id LIMIT @batch;

-- By count, each lane keeps its newest runs. Skips are kept from the oldest of those on, up to a bound of their own.
-- name: ExpiredRuns :many
WITH rules AS (
    SELECT t.id,
           CASE WHEN v.spec ? 'retention' THEN coalesce((v.spec #>> '{retention,days}')::integer, 0) ELSE s.retention_days END AS days,
           CASE WHEN v.spec ? 'retention' THEN coalesce((v.spec #>> '{retention,count}')::integer, 0) ELSE s.retention_count END AS keep
    FROM tasks t JOIN task_revisions v ON (v.task_id, v.revision) = (t.id, t.revision) CROSS JOIN settings s
    WHERE t.id = ANY(@task_ids::uuid[])
), under_way AS (
    -- A chain that has not ended needs its earlier steps.
    SELECT root_run_id FROM runs WHERE finished_at IS NULL AND root_run_id IS NOT NULL
), ranked AS (
    SELECT r.id, coalesce(r.root_run_id, r.id) AS root, r.task_id, r.queued_at, rules.keep, r.status = 'SKIPPED' AS skipped,
           row_number() OVER (
               PARTITION BY r.task_id, CASE WHEN r.status <> 'SKIPPED' THEN r.lane END ORDER BY r.queued_at DESC, r.id DESC) AS place
    FROM rules JOIN runs r ON r.task_id = rules.id
    WHERE rules.keep > 0 AND r.finished_at IS NOT NULL
), counted AS (
    SELECT *, min(queued_at) FILTER (WHERE NOT skipped AND place <= keep) OVER (PARTITION BY task_id) AS oldest_kept FROM ranked
)
SELECT r.id FROM rules JOIN runs r ON r.task_id = rules.id
WHERE rules.days > 0 AND NOT EXISTS (
    SELECT FROM runs turn WHERE turn.session_id = r.session_id AND coalesce(turn.finished_at > now() - make_interval(days => rules.days), true))
  AND r.queued_at < now() - make_interval(days => rules.days) AND r.finished_at < now() - make_interval(days => rules.days)
  AND coalesce(r.root_run_id, r.id) NOT IN (SELECT root_run_id FROM under_way)
  -- A follow-up stays as long as the run that it follows, whose days count from it.
  AND NOT (r.trigger_source = 'MESSAGE' AND EXISTS (SELECT FROM sessions s WHERE s.id = r.session_id AND s.task_id <> r.task_id))
UNION ALL
SELECT counted.id FROM counted
WHERE CASE WHEN skipped THEN counted.queued_at < oldest_kept OR place > greatest(keep, @keep_skips::integer) ELSE place > keep END
  AND counted.root NOT IN (SELECT root_run_id FROM under_way)
LIMIT @batch;

-- Whoever starts a follow-up holds its session's lock.
-- name: LockSessionsOfRuns :exec
SELECT FROM sessions WHERE run_id = ANY(@ids::uuid[]) ORDER BY id FOR NO KEY UPDATE;

-- Sessions and logs go with their run, so one whose session has a follow-up under way stays.
-- With NOT EXISTS, a generic plan would compare each of these runs with every unfinished one.
-- name: PruneRuns :one
WITH deleted AS (
    DELETE FROM runs
    WHERE runs.id = ANY(@ids::uuid[]) AND (SELECT bool_or(turn.finished_at IS NULL) FROM runs turn WHERE turn.session_id = runs.session_id) IS NOT TRUE
    RETURNING task_id, queued_at
), marked AS (
    UPDATE tasks t SET pruned_through = greatest(t.pruned_through, d.through)
    FROM (SELECT task_id, max(queued_at) AS through FROM deleted GROUP BY task_id) d
    WHERE t.id = d.task_id
)
SELECT count(*) FROM deleted;

-- name: DeleteDeadTokens :execrows
DELETE FROM tokens WHERE id IN (
    SELECT id FROM tokens WHERE expires_at < now() OR revoked_at < now() - @keep_revoked::interval LIMIT @batch);

-- A webhook's sender may repeat a delivery for three days, so the keys of triggers are kept for four times as long.
-- name: DeleteOldKeys :execrows
DELETE FROM idempotency_keys WHERE (owner_id, scope, key) IN (
    SELECT owner_id, scope, key FROM idempotency_keys
    WHERE created_at < now() - @keep::interval AND (scope NOT LIKE 'trigger %' OR created_at < now() - 4 * @keep::interval) LIMIT @batch);

-- name: DeleteOldNotifications :execrows
DELETE FROM notifications WHERE id IN (SELECT id FROM notifications WHERE created_at < now() - @keep::interval LIMIT @batch);

-- name: DeleteDeadNodes :execrows
DELETE FROM nodes WHERE lease_expires_at < now() - @keep::interval
  AND id IN (SELECT id FROM nodes WHERE lease_expires_at < now() - @keep::interval LIMIT @batch);

-- name: LongOver :many
SELECT given.id::uuid FROM unnest(@ids::uuid[]) AS given (id)
WHERE NOT EXISTS (SELECT FROM runs r WHERE r.id = given.id AND coalesce(r.finished_at > now() - @keep::interval, true));
