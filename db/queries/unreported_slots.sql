-- Nobody is told of Belfry's own maintenance, which catches up by itself.
-- name: NoteUnreportedSlots :exec
INSERT INTO unreported_slots (task_id, reason, owner_id, slots, first_slot)
SELECT t.id, noted.reason, t.owner_id, sum(noted.slots), min(noted.first_slot)
FROM (
    SELECT unnest(@task_ids::uuid[]) AS task_id, unnest(@reasons::text[]) AS reason,
           unnest(@slots::bigint[]) AS slots, unnest(@first_slots::timestamptz[]) AS first_slot
) noted JOIN tasks t ON t.id = noted.task_id
WHERE t.id = ANY(@task_ids::uuid[]) AND t.declared_by IS DISTINCT FROM 'host'
GROUP BY t.id, noted.reason
ORDER BY t.id, noted.reason
ON CONFLICT (task_id, reason) DO UPDATE SET slots = unreported_slots.slots + excluded.slots, last_noted_at = excluded.last_noted_at;

-- An owner is ready once nothing new has come for a while and the dispatchers have caught up with their tasks.
-- name: OwnersToReport :many
SELECT u.owner_id FROM unreported_slots u
GROUP BY u.owner_id
HAVING (min(u.first_noted_at) < now() - @longest_wait::interval
        OR max(u.last_noted_at) < now() - @quiet::interval AND NOT EXISTS (
            SELECT FROM tasks t JOIN users o ON o.tenant_id = t.tenant_id AND o.id = t.owner_id
            WHERE o.id = u.owner_id AND t.due_at < now() - @quiet::interval))
   AND (SELECT count(DISTINCT n.created_at) FROM notifications n JOIN tasks t ON t.id = n.task_id
        WHERE n.user_id IN (SELECT l.user_id FROM listeners l WHERE l.owner_id = u.owner_id) AND t.owner_id = u.owner_id
          AND n.created_at > now() - interval '1 hour' AND n.type = 'scheduled_task_not_run') < @per_hour::integer
LIMIT @batch;

-- name: TakeUnreportedSlots :many
WITH taken AS (
    DELETE FROM unreported_slots WHERE unreported_slots.owner_id = @owner_id RETURNING *
)
SELECT u.task_id, u.reason, u.slots, u.first_slot, v.name AS task_name, (v.rules ->> 'Timezone')::text AS timezone,
       coalesce(v.spec -> 'notify', '{}')::jsonb AS notify
FROM taken u
JOIN tasks t ON t.id = u.task_id
JOIN task_revisions v ON (v.task_id, v.revision) = (t.id, t.revision)
ORDER BY u.first_slot, v.name, u.task_id;
