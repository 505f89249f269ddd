-- name: InsertChange :exec
INSERT INTO changes (id, readers, actor_id, actor_name, kind, verb, subject_id, subject_name, task_id, revision, detail)
VALUES (@id, @readers, sqlc.narg(actor_id), coalesce((SELECT name FROM users WHERE users.id = sqlc.narg(actor_id)), 'Belfry'),
        @kind, @verb, @subject_id, @subject_name, @task_id, @revision, @detail);

-- name: InsertPauses :exec
INSERT INTO changes (id, readers, actor_name, kind, verb, subject_id, subject_name, task_id, detail)
SELECT p.id, ARRAY[t.owner_id], 'Belfry', 'task', 'paused', t.id::text, v.name, t.id,
       jsonb_build_object('fields', jsonb_build_array(
           jsonb_build_object('field', 'pause_reason', 'after', t.pause_reason),
           jsonb_build_object('field', 'status', 'before', 'ACTIVE', 'after', 'PAUSED')))
FROM (SELECT unnest(@ids::uuid[]) AS id, unnest(@task_ids::uuid[]) AS task_id) p
JOIN tasks t ON t.id = p.task_id JOIN task_revisions v ON (v.task_id, v.revision) = (t.id, t.revision);

-- name: ListChanges :many
SELECT * FROM changes
WHERE readers && @readers::uuid[] AND (at, id) < (@before::timestamptz, @before_id::uuid) AND at >= @since
  AND (sqlc.narg(task_id)::uuid IS NULL OR task_id = sqlc.narg(task_id))
  AND (@kind::text = '' OR kind = @kind)
  AND (@verb::text = '' OR verb = @verb)
  AND (@actor::text = '' OR lower(@actor) IN (actor_id::text, lower(actor_name)))
  AND (@subject::text = '' OR lower(@subject) IN (lower(subject_id), lower(subject_name)))
ORDER BY at DESC, id DESC
LIMIT @page_size;

-- name: MoveTaskChanges :exec
UPDATE changes SET readers = array_replace(readers, @old_owner::uuid, @new_owner::uuid) WHERE task_id = @task_id::uuid;

-- A change that made a revision is kept for as long as the revision is.
-- name: DeleteOldChanges :execrows
DELETE FROM changes WHERE id IN (SELECT id FROM changes WHERE at < now() - @keep::interval AND revision = 0 LIMIT @batch);

-- name: SetRunsStarter :exec
UPDATE runs SET started_by_id = u.id, started_by = u.name FROM users u WHERE u.id = @user_id AND runs.id = ANY(@run_ids::uuid[]);

-- name: ListTaskRevisions :many
SELECT v.revision, v.created_at, v.spec, earlier.spec AS earlier_spec, c.actor_id, c.actor_name, c.verb
FROM tasks t JOIN task_revisions v ON v.task_id = t.id
LEFT JOIN task_revisions earlier ON (earlier.task_id, earlier.revision) = (v.task_id, v.revision - 1)
LEFT JOIN changes c ON (c.task_id, c.revision) = (v.task_id, v.revision)
WHERE t.id = @task_id AND t.owner_id = ANY(@owners::uuid[]) AND t.role = 'scheduled' AND v.created_at < @before
ORDER BY v.revision DESC
LIMIT @page_size;

-- A trigger URL ended with the delete, and stays so.
-- name: RestoreTask :execrows
UPDATE tasks SET deleted_at = NULL, trigger_hash = NULL, trigger_made_by = NULL
WHERE id = @id AND owner_id = @owner_id AND deleted_at IS NOT NULL AND declared_by IS NULL;
