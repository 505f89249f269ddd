-- name: SetTrigger :exec
UPDATE tasks SET trigger_hash = @trigger_hash, trigger_made_by = @made_by WHERE id = @id;

-- name: FindTrigger :one
SELECT t.id, t.owner_id, t.tenant_id, a.effectively_enabled
FROM tasks t JOIN accounts a ON a.id = t.owner_id WHERE t.trigger_hash = @trigger_hash AND t.deleted_at IS NULL
  AND NOT EXISTS (SELECT FROM users u WHERE u.id IN (t.owner_id, t.trigger_made_by) AND u.deactivated_at IS NOT NULL);

-- The runs of one call were queued at the same moment.
-- name: CountTriggered :one
SELECT count(DISTINCT queued_at)::integer FROM runs
WHERE task_id = @task_id AND queued_at > now() - interval '1 minute' AND trigger_source = 'TRIGGER' AND retries = 0;

-- name: InsertTriggerBodies :exec
INSERT INTO trigger_bodies (run_id, body, event, headers)
SELECT unnest(@run_ids::uuid[]), unnest(@bodies::bytea[]), unnest(@events::text[]), unnest(@headers::bytea[]);

-- name: GetTriggerBody :one
SELECT body, event, headers FROM trigger_bodies WHERE run_id = @run_id;

-- A user knows the URLs that they made, and may have been told those of the tasks that were given to them.
-- A ping URL counts if a task follows its monitor, since it then starts work. It is spoilt and not cleared, or the next edit would be given a new one.
-- name: EndKnownURLs :many
WITH known AS (
    SELECT t.id, v.name,
           (t.trigger_hash IS NOT NULL AND @user_id::uuid IN (t.owner_id, t.trigger_made_by))::boolean AS knows_trigger,
           (v.kind = 'monitor' AND t.ping_made_by = @user_id::uuid AND EXISTS (SELECT FROM task_links l WHERE l.after_id = t.id)) IS TRUE AS knows_ping
    FROM tasks t JOIN task_revisions v ON (v.task_id, v.revision) = (t.id, t.revision)
    WHERE listed(t) AND t.owner_id = coalesce(sqlc.narg(owner_id)::uuid, t.owner_id)
)
UPDATE tasks t SET trigger_hash = CASE WHEN knows_trigger THEN NULL ELSE t.trigger_hash END,
                   trigger_made_by = CASE WHEN knows_trigger THEN NULL ELSE t.trigger_made_by END,
                   ping_hash = CASE WHEN knows_ping THEN uuid_send(gen_random_uuid()) ELSE t.ping_hash END,
                   ping_made_by = CASE WHEN knows_ping THEN NULL ELSE t.ping_made_by END
FROM known WHERE known.id = t.id AND (knows_trigger OR knows_ping)
RETURNING t.id, t.owner_id, known.name, known.knows_ping::boolean AS ping;

-- name: TriggerIsAnEditors :one
SELECT EXISTS (SELECT FROM tasks t JOIN accounts maker ON maker.id = t.trigger_made_by WHERE t.id = @id AND maker.id <> t.owner_id AND NOT maker.operator);
