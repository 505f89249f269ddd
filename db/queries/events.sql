-- name: InsertEvent :exec
INSERT INTO events (type, task_id, run_id, detail, data) VALUES (@type, @task_id, @run_id, @detail, @data);

-- name: TakeEventsToPublish :many
UPDATE events
SET publish_at = now() + least(greatest(now() - created_at, @shortest::interval), @longest::interval)
WHERE id IN (SELECT id FROM events WHERE publish_at <= now() ORDER BY publish_at LIMIT @batch FOR UPDATE SKIP LOCKED)
RETURNING id;

-- name: OverdueEvents :many
SELECT id FROM events WHERE created_at < now() - @age::interval ORDER BY created_at LIMIT @batch;

-- name: ConsumeEvents :many
WITH consumed AS (
    DELETE FROM events WHERE events.id = ANY(@ids::uuid[]) RETURNING *
)
SELECT e.type, e.task_id, e.run_id, e.detail, e.data, e.created_at, t.owner_id, (CASE WHEN t.role = 'conversation' THEN '' ELSE v.name END)::text AS task_name,
       coalesce(v.spec -> 'notify', '{}')::jsonb AS notify, coalesce((SELECT trace FROM runs WHERE runs.id = e.run_id), '')::text AS trace,
       EXISTS (SELECT FROM runs WHERE runs.id = e.run_id AND runs.dry_run) AS dry_run, (e.data ? 'pause_reason')::boolean AS paused
FROM consumed e
JOIN tasks t ON t.id = e.task_id
JOIN task_revisions v ON (v.task_id, v.revision) = (t.id, t.revision)
ORDER BY e.created_at;
