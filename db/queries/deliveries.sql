-- name: InsertDelivery :one
INSERT INTO deliveries (id, channel_id, topic, type, title, detail, task_id, task_name, run_id, status, attempts, last_error, next_attempt_at, created_at)
VALUES (@id, @channel_id, @topic, @type, @title, @detail, @task_id, @task_name, @run_id, @status, @attempts, @last_error, @next_attempt_at, @created_at)
RETURNING *;

-- name: CountPendingDeliveries :one
SELECT count(*)::integer FROM deliveries WHERE channel_id = @channel_id AND next_attempt_at IS NOT NULL;

-- name: RecentAlerts :many
SELECT topic, created_at, outdated FROM deliveries
WHERE task_id = @task_id::uuid AND topic IN ('failure', 'recovery') AND channel_id = @channel_id
  AND (topic = 'recovery' OR type = 'scheduled_task_failed')
ORDER BY created_at DESC LIMIT 10;

-- name: OutdateAlerts :exec
UPDATE deliveries SET outdated = true
WHERE task_id = @task_id::uuid AND topic IN ('failure', 'recovery') AND topic <> @latest_topic AND channel_id = @channel_id AND NOT outdated;

-- One at a time for each channel, and a share for each owner, so that slow ones hold up no others.
-- Those of a task's messages that are due go in order. One that waits for its next attempt holds up none.
-- name: TakeDeliveries :many
WITH first_of_task AS (
    SELECT DISTINCT ON (w.channel_id, w.task_id) w.id, w.channel_id, w.next_attempt_at FROM deliveries w
    WHERE w.next_attempt_at IS NOT NULL AND (w.sending OR w.next_attempt_at <= now()) AND w.channel_id <> ALL(@busy_channels::uuid[])
    ORDER BY w.channel_id, w.task_id, w.created_at, w.id
), first_of_channel AS (
    SELECT DISTINCT ON (t.channel_id) t.id, t.channel_id, t.next_attempt_at FROM first_of_task t
    WHERE t.next_attempt_at <= now() ORDER BY t.channel_id, t.next_attempt_at, t.id
), placed AS (
    SELECT f.id, cardinality(array_positions(@busy_owners::uuid[], o.owner_id))
                 + row_number() OVER (PARTITION BY o.owner_id ORDER BY f.next_attempt_at, f.id) AS place
    FROM first_of_channel f JOIN channels o ON o.id = f.channel_id WHERE o.quiet_until IS NULL OR o.quiet_until <= now()
)
UPDATE deliveries d SET attempts = attempts + 1, sending = true, next_attempt_at = now() + @lease::interval
FROM channels c
WHERE c.id = d.channel_id AND d.next_attempt_at <= now() AND d.id IN (
    SELECT n.id FROM deliveries n JOIN placed p ON p.id = n.id WHERE p.place <= @share::integer
    ORDER BY p.place, n.next_attempt_at LIMIT @batch FOR UPDATE OF n SKIP LOCKED)
RETURNING sqlc.embed(d), sqlc.embed(c), coalesce((SELECT trace FROM runs WHERE runs.id = d.run_id), '')::text AS trace, now()::timestamptz AS now,
          EXISTS (SELECT FROM runs WHERE runs.id = d.run_id AND runs.session_id IS NOT NULL) AS by_agent,
          EXISTS (SELECT FROM users WHERE users.id = c.owner_id AND users.role = 'team') AS of_team;

-- name: SettleDelivery :many
UPDATE deliveries
SET status = @status, sending = false, last_error = coalesce(@last_error, last_error),
    next_attempt_at = CASE WHEN @status = 'PENDING' THEN now() + @wait::interval END
WHERE id = @id AND status = 'PENDING' AND (attempts = @attempts OR @status = 'DELIVERED')
RETURNING *;

-- A task's earlier failures and recoveries are tried again just before a later one, so that a channel that works again hears them in order.
-- name: HastenEarlierAlerts :exec
UPDATE deliveries earlier SET next_attempt_at = later.next_attempt_at
FROM deliveries later
WHERE later.id = @id AND later.topic IN ('failure', 'recovery')
  AND earlier.task_id = later.task_id AND earlier.topic IN ('failure', 'recovery') AND earlier.channel_id = later.channel_id
  AND earlier.created_at < later.created_at AND earlier.next_attempt_at > later.next_attempt_at AND NOT earlier.sending;

-- name: QuietChannel :exec
UPDATE channels SET quiet_until = now() + @wait::interval WHERE id = @id;

-- name: HastenChannel :exec
UPDATE deliveries SET next_attempt_at = now() WHERE channel_id = @channel_id AND next_attempt_at > now() AND NOT sending;

-- One entry that has not been dismissed stands for a channel's further failures about the same task.
-- name: RingDeliveryFailed :exec
INSERT INTO notifications (user_id, type, title, description, task_id, run_id, data, created_at)
SELECT l.user_id, 'delivery_failed', 'A message to the channel “' || c.name || '” could not be sent', @description,
       d.task_id, d.run_id, jsonb_build_object('channel_id', c.id), clock_timestamp()
FROM deliveries d JOIN channels c ON c.id = d.channel_id JOIN listeners l ON l.owner_id = c.owner_id
WHERE d.id = @id AND NOT EXISTS (
    SELECT FROM notifications n
    WHERE n.user_id = l.user_id AND NOT n.dismissed AND n.type = 'delivery_failed' AND n.task_id = d.task_id
      AND n.data ->> 'channel_id' = c.id::text AND n.created_at > now() - @remind_after::interval);

-- name: FailedDeliveries :many
SELECT sqlc.embed(d), c.name AS channel_name
FROM deliveries d JOIN channels c ON c.id = d.channel_id
WHERE d.run_id = ANY(@run_ids::uuid[]) AND d.status = 'FAILED'
ORDER BY d.created_at, d.id;

-- name: ListDeliveries :many
SELECT * FROM deliveries
WHERE channel_id = @channel_id AND (created_at, id) < (@before::timestamptz, @before_id::uuid)
ORDER BY created_at DESC, id DESC
LIMIT @page_size;

-- name: DeleteOldDeliveries :execrows
DELETE FROM deliveries WHERE id IN (SELECT id FROM deliveries WHERE created_at < now() - @keep::interval LIMIT @batch);
