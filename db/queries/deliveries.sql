-- name: InsertDelivery :one
INSERT INTO deliveries (id, channel_id, topic, type, title, detail, task_id, task_name, run_id, status, attempts, last_error, next_attempt_at, created_at)
VALUES (@id, @channel_id, @topic, @type, @title, @detail, @task_id, @task_name, @run_id, @status, @attempts, @last_error, @next_attempt_at, @created_at)
RETURNING *;

-- name: CountPendingDeliveries :one
SELECT count(*)::integer FROM deliveries WHERE channel_id = @channel_id AND next_attempt_at IS NOT NULL;

-- name: RecentNews :many
SELECT topic, created_at FROM deliveries
WHERE task_id = @task_id::uuid AND topic IN ('failure', 'recovery') AND channel_id = @channel_id
  AND (topic = 'recovery' OR type = 'scheduled_task_failed')
ORDER BY created_at DESC LIMIT 10;

-- One at a time for each channel, so that a slow one holds up no other.
-- name: TakeDeliveries :many
UPDATE deliveries d SET attempts = attempts + 1, next_attempt_at = now() + @lease::interval
FROM channels c
WHERE c.id = d.channel_id AND d.next_attempt_at <= now() AND d.id IN (
    SELECT id FROM deliveries WHERE id IN (
        SELECT DISTINCT ON (w.channel_id) w.id FROM deliveries w
        WHERE w.next_attempt_at <= now() AND w.channel_id <> ALL(@busy::uuid[]) ORDER BY w.channel_id, w.next_attempt_at, w.id)
    ORDER BY next_attempt_at LIMIT @batch FOR UPDATE SKIP LOCKED)
RETURNING sqlc.embed(d), sqlc.embed(c), coalesce((SELECT trace FROM runs WHERE runs.id = d.run_id), '')::text AS trace;

-- name: SettleDelivery :exec
UPDATE deliveries
SET status = @status, last_error = coalesce(@last_error, last_error), next_attempt_at = CASE WHEN @status = 'PENDING' THEN now() + @wait::interval END
WHERE id = @id AND status = 'PENDING' AND (attempts = @attempts OR @status = 'DELIVERED');

-- name: ListDeliveries :many
SELECT * FROM deliveries
WHERE channel_id = @channel_id AND (created_at, id) < (@before::timestamptz, @before_id::uuid)
ORDER BY created_at DESC, id DESC
LIMIT @page_size;

-- name: DeleteOldDeliveries :execrows
DELETE FROM deliveries WHERE id IN (SELECT id FROM deliveries WHERE created_at < now() - @keep::interval LIMIT @batch);
