-- name: InsertDelivery :one
INSERT INTO deliveries (id, channel_id, topic, type, title, detail, task_id, task_name, run_id, status, attempts, last_error, next_attempt_at, created_at)
VALUES (@id, @channel_id, @topic, @type, @title, @detail, @task_id, @task_name, @run_id, @status, @attempts, @last_error, @next_attempt_at, @created_at)
RETURNING *;

-- name: CountPendingDeliveries :one
SELECT count(*)::integer FROM deliveries WHERE channel_id = @channel_id AND next_attempt_at IS NOT NULL;

-- name: RecentNews :many
SELECT topic, created_at, outdated FROM deliveries
WHERE task_id = @task_id::uuid AND topic IN ('failure', 'recovery') AND channel_id = @channel_id
  AND (topic = 'recovery' OR type = 'scheduled_task_failed')
ORDER BY created_at DESC LIMIT 10;

-- name: OutdateNews :exec
UPDATE deliveries SET outdated = true
WHERE task_id = @task_id::uuid AND topic IN ('failure', 'recovery') AND topic <> @latest_topic AND channel_id = @channel_id AND NOT outdated;

-- One at a time for each channel, and a share for each owner, so that slow ones hold up no others.
-- A task's messages go in order. Approvals expire, so they wait only for each other.
-- name: TakeDeliveries :many
WITH first_of_task AS (
    SELECT DISTINCT ON (w.channel_id, w.task_id, w.topic = 'approval') w.id, w.channel_id, w.next_attempt_at FROM deliveries w
    WHERE w.next_attempt_at IS NOT NULL AND w.channel_id <> ALL(@busy_channels::uuid[])
    ORDER BY w.channel_id, w.task_id, w.topic = 'approval', w.created_at, w.id
), first_of_channel AS (
    SELECT DISTINCT ON (t.channel_id) t.id, t.channel_id, t.next_attempt_at FROM first_of_task t
    WHERE t.next_attempt_at <= now() ORDER BY t.channel_id, t.next_attempt_at, t.id
), placed AS (
    SELECT f.id, cardinality(array_positions(@busy_owners::uuid[], o.owner_id))
                 + row_number() OVER (PARTITION BY o.owner_id ORDER BY f.next_attempt_at, f.id) AS place
    FROM first_of_channel f JOIN channels o ON o.id = f.channel_id
)
UPDATE deliveries d SET attempts = attempts + 1, next_attempt_at = now() + @lease::interval
FROM channels c
WHERE c.id = d.channel_id AND d.next_attempt_at <= now() AND d.id IN (
    SELECT n.id FROM deliveries n JOIN placed p ON p.id = n.id WHERE p.place <= @share::integer
    ORDER BY p.place, n.next_attempt_at LIMIT @batch FOR UPDATE OF n SKIP LOCKED)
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
