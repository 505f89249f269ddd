-- name: SetPingSecret :many
UPDATE tasks t SET ping_hash = @ping_hash, ping_made_by = @made_by::uuid
FROM task_revisions v
WHERE t.id = @id AND t.owner_id = @owner_id AND listed(t) AND (v.task_id, v.revision) = (t.id, t.revision) AND v.kind = 'monitor'
  AND (@overwrite::boolean OR t.ping_hash IS NULL)
RETURNING v.name;

-- name: ClearPingSecret :exec
UPDATE tasks SET ping_hash = NULL WHERE id = @id;

-- Were it cleared, the next edit would be given a new one.
-- name: SpoilPingSecret :exec
UPDATE tasks SET ping_hash = uuid_send(gen_random_uuid()), ping_made_by = NULL WHERE id = @id;

-- name: FindMonitor :one
SELECT t.id, t.owner_id, t.tenant_id, a.effectively_enabled
FROM tasks t JOIN accounts a ON a.id = t.owner_id WHERE t.ping_hash = @ping_hash AND t.deleted_at IS NULL;

-- The runs that a ping may be about, the newest first: those that are open, and the latest others.
-- name: PingableRuns :many
SELECT r.id, r.generation, r.status, r.scheduled_for, r.attempt, r.ping_rid,
       (r.error_class IS NOT DISTINCT FROM 'no_ping' OR r.skip_reason IS NOT DISTINCT FROM 'missed')::boolean AS unheard
FROM runs r
WHERE r.id IN (
    SELECT o.id FROM runs o WHERE o.task_id = @task_id AND o.finished_at IS NULL AND o.ping_by IS NOT NULL
    UNION ALL
    (SELECT l.id FROM runs l WHERE l.task_id = @task_id AND l.finished_at IS NOT NULL ORDER BY l.queued_at DESC LIMIT @latest)
    UNION ALL
    (SELECT s.id FROM runs s WHERE s.task_id = @task_id AND s.scheduled_for IS NOT NULL AND s.finished_at IS NOT NULL
     ORDER BY s.scheduled_for DESC, s.attempt DESC LIMIT @latest))
ORDER BY coalesce(r.scheduled_for, r.queued_at) DESC, r.attempt DESC, r.id DESC;

-- name: StartPingedRun :exec
UPDATE runs SET status = 'RUNNING', started_at = clock_timestamp(), ping_rid = @rid,
                ping_by = greatest(ping_by, @ping_by::timestamptz), lease_expires_at = @ping_by
WHERE id = @id AND status = 'QUEUED';

-- name: LogSize :one
SELECT coalesce(max(start + length(content)), 0)::bigint AS bytes, count(*) AS chunks FROM run_logs WHERE run_id = @run_id;

-- name: AnyPingAwaited :one
SELECT EXISTS (SELECT FROM runs WHERE finished_at IS NULL AND ping_by IS NOT NULL);

-- The runs whose time is up by a moment, and those that nobody wants any more. Their tasks are locked, as they are for a ping.
-- name: LockOverduePings :many
SELECT r.id, r.generation, r.task_id, r.scheduled_for, r.started_at, r.ping_by::timestamptz AS ping_by,
       (r.cancel_requested OR t.deleted_at IS NOT NULL OR t.pause_reason IS NOT DISTINCT FROM 'manual' AND r.scheduled_for IS NOT NULL OR v.kind <> 'monitor')::boolean AS unwanted
FROM runs r JOIN tasks t ON t.id = r.task_id JOIN task_revisions v ON (v.task_id, v.revision) = (t.id, t.revision)
WHERE r.finished_at IS NULL AND r.ping_by IS NOT NULL
  AND (r.ping_by <= @by::timestamptz OR r.cancel_requested OR t.deleted_at IS NOT NULL OR v.kind <> 'monitor')
ORDER BY r.ping_by LIMIT @batch
FOR NO KEY UPDATE OF r, t SKIP LOCKED;

-- name: ExtendUptime :execrows
UPDATE api_uptimes SET seen_at = now() WHERE id = @id AND seen_at > now() - @longest_step::interval;

-- name: BeginUptime :exec
WITH forgotten AS (DELETE FROM api_uptimes WHERE seen_at < now() - @keep::interval)
INSERT INTO api_uptimes (id) VALUES (@id);

-- name: LastUptime :one
SELECT coalesce(max(seen_at), '0001-01-01Z')::timestamptz AS seen_at, now()::timestamptz AS now FROM api_uptimes;

-- name: Uptimes :many
SELECT began_at, seen_at FROM api_uptimes ORDER BY began_at;
