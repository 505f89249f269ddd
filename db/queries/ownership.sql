-- name: GetOwner :one
SELECT id, name, role, operator FROM accounts a
WHERE a.id = @id AND a.tenant_id = @tenant_id AND a.role <> 'system'
  AND EXISTS (SELECT FROM users u WHERE u.id = a.id AND u.deleted_at IS NULL AND u.deactivated_at IS NULL FOR KEY SHARE);

-- The first task with a command that runs after one of these, however many steps later, or that is one of them if they count.
-- name: CommandsFedBy :many
WITH RECURSIVE later AS (
    SELECT l.task_id FROM task_links l WHERE l.after_id = ANY(@task_ids::uuid[])
    UNION
    SELECT l.task_id FROM task_links l JOIN later ON l.after_id = later.task_id
)
SELECT v.name FROM tasks t JOIN task_revisions v ON (v.task_id, v.revision) = (t.id, t.revision)
WHERE t.id IN (SELECT task_id FROM later UNION ALL SELECT unnest(@task_ids::uuid[]) WHERE @themselves::boolean)
  AND listed(t) AND (v.kind = 'shell' OR jsonb_path_exists(v.spec, '$.inputs[*].shell'))
ORDER BY v.name LIMIT 1;

-- name: FollowedAgents :many
SELECT t.id FROM tasks t JOIN task_revisions v ON (v.task_id, v.revision) = (t.id, t.revision)
WHERE t.owner_id = @owner_id AND v.kind = 'prompt' AND listed(t) AND EXISTS (SELECT FROM task_links l WHERE l.after_id = t.id);

-- Deleted tasks are among them, since one may still be a step of a chain.
-- name: LockTasksToMove :many
SELECT t.id FROM tasks t WHERE t.id = ANY(@ids::uuid[]) AND t.owner_id = @owner_id AND t.role = 'scheduled' ORDER BY t.id FOR NO KEY UPDATE;

-- The ping URL of a monitor that a task follows starts work, so it counts as a trigger.
-- name: GetTasksToMove :many
SELECT t.id, v.name, v.spec, (t.deleted_at IS NOT NULL)::boolean AS deleted, (t.pause_reason IS NOT NULL)::boolean AS paused,
       coalesce(g.name, '')::text AS group_name,
       EXISTS (SELECT FROM runs r WHERE r.task_id = t.id AND r.finished_at IS NULL AND r.ping_by IS NULL AND NOT provisional(r)) AS busy,
       (CASE WHEN v.kind = 'monitor' THEN t.ping_made_by IS NOT NULL AND EXISTS (SELECT FROM task_links l WHERE l.after_id = t.id)
             ELSE t.trigger_hash IS NOT NULL END)::boolean AS has_trigger,
       ((url.maker IN (@giver::uuid, @new_owner::uuid) OR EXISTS (
           SELECT FROM team_members m WHERE m.team_id = @new_owner::uuid AND m.user_id = url.maker AND m.role = 'editor')) IS TRUE)::boolean AS trigger_may_stay
FROM tasks t JOIN task_revisions v ON (v.task_id, v.revision) = (t.id, t.revision) LEFT JOIN groups g ON g.id = t.group_id
CROSS JOIN LATERAL (SELECT CASE WHEN v.kind = 'monitor' THEN t.ping_made_by ELSE t.trigger_made_by END AS maker) url
WHERE t.id = ANY(@ids::uuid[]) ORDER BY t.created_at, t.id;

-- Everything that an owner's tasks can refer to, by the key with which they do.
-- name: ListHoldings :many
SELECT 'secret'::text AS kind, s.name AS key, s.name FROM secrets s WHERE s.owner_id = @owner_id
UNION ALL SELECT 'operator-set secret', o.name, o.name FROM secrets o WHERE o.owner_id = @owner_id AND NOT o.set_by_editor
UNION ALL SELECT 'calendar', c.name, c.name FROM calendars c WHERE c.owner_id = @owner_id
UNION ALL SELECT 'skill', k.name, k.name FROM skills k WHERE k.owner_id = @owner_id
UNION ALL SELECT 'channel', n.id::text, n.name FROM channels n WHERE n.owner_id = @owner_id
UNION ALL SELECT 'default channel', d.id::text, d.name FROM channels d WHERE d.owner_id = @owner_id AND d.is_default
UNION ALL SELECT i.kind, i.id::text, i.name FROM usable_integrations i WHERE i.owner_id = @owner_id
UNION ALL SELECT 'handler', h.ref, h.ref FROM handlers h WHERE NOT h.operators_only OR (SELECT operator FROM accounts WHERE accounts.id = @owner_id);

-- It comes before MoveTask, and waits for an executor that is just giving one of the runs a session or an approval.
-- name: MoveRuns :exec
UPDATE runs SET owner_id = @owner_id WHERE task_id = @task_id;

-- name: MoveTask :exec
WITH moved_sessions AS (UPDATE sessions SET owner_id = @owner_id WHERE sessions.task_id = @task_id),
     moved_grants AS (UPDATE grants SET owner_id = @owner_id WHERE grants.task_id = @task_id),
     moved_slots AS (UPDATE unreported_slots SET owner_id = @owner_id WHERE unreported_slots.task_id = @task_id),
     moved_approvals AS (UPDATE approvals SET owner_id = @owner_id WHERE run_id IN (SELECT r.id FROM runs r WHERE r.task_id = @task_id))
UPDATE tasks SET owner_id = @owner_id, group_id = @group_id WHERE tasks.id = @task_id;

-- name: SetSavedByAdmin :exec
UPDATE task_revisions SET saved_by_admin = @saved_by_admin WHERE task_id = @task_id AND revision = @revision;

-- A follow-up is a run of the owner's conversation task, in one of this task's sessions.
-- name: LockRunsToStop :many
SELECT r.id, r.generation, r.status FROM runs r
WHERE r.finished_at IS NULL AND (r.task_id = @task_id AND @own::boolean OR r.task_id = @owner_id AND EXISTS (
    SELECT FROM sessions s WHERE s.id = r.session_id AND s.task_id = @task_id))
ORDER BY r.id FOR NO KEY UPDATE;

-- name: ListTenantTasks :many
SELECT t.id, v.name, v.kind, t.pause_reason, t.created_at, t.owner_id, o.name AS owner_name, o.role AS owner_role,
       t.next_run_at, (SELECT a.scheduled_for FROM runs a WHERE a.task_id = t.id AND provisional(a)) AS ahead_for,
       (SELECT count(*) FROM runs r WHERE r.task_id = t.id AND r.finished_at IS NULL AND NOT provisional(r))::integer AS unfinished_runs
FROM tasks t JOIN task_revisions v ON (v.task_id, v.revision) = (t.id, t.revision) JOIN users o ON o.id = t.owner_id
WHERE t.tenant_id = @tenant_id AND listed(t) AND o.role <> 'system' AND (t.created_at, t.id) < (@before::timestamptz, @before_id::uuid)
  AND (sqlc.narg(owner_id)::uuid IS NULL OR t.owner_id = sqlc.narg(owner_id)) AND (sqlc.narg(id)::uuid IS NULL OR t.id = sqlc.narg(id))
ORDER BY t.created_at DESC, t.id DESC
LIMIT @page_size;

-- name: GetOwnerName :one
SELECT name FROM users WHERE id = @id;

-- A run keeps its revision, so it may read a secret that its task no longer names.
-- name: UnfinishedCommandsReading :many
SELECT v.name FROM runs r JOIN task_revisions v USING (task_id, revision)
WHERE r.finished_at IS NULL AND r.owner_id = @owner_id AND jsonb_path_exists(
    v.spec, '$ ? (@.shell.secrets.* == $name || @.inputs[*].shell.secrets.* == $name)', jsonb_build_object('name', @secret::text))
LIMIT 1;
