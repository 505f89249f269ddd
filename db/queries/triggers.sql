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
