-- name: EnsureGroup :one
INSERT INTO groups (id, owner_id, name) VALUES (@id, @owner_id, @name)
ON CONFLICT (owner_id, lower(name)) DO UPDATE SET name = groups.name
RETURNING id;

-- name: TaskHoldings :one
SELECT (SELECT count(*) FROM runs r WHERE r.task_id = @task_id AND r.status <> 'SKIPPED')::integer AS runs,
       (SELECT count(*) FROM memory_files m WHERE m.task_id = @task_id AND m.kind <> 'folder')::integer AS memory_files,
       (SELECT count(*) FROM grants g WHERE g.task_id = @task_id)::integer AS grants;

-- Names a new task that a task file would not tell from an older one.
-- name: FindTwins :many
WITH known AS MATERIALIZED (
    SELECT t.id, v.name, coalesce('key ' || (v.spec ->> 'key'), 'name ' || v.name) AS identity
    FROM tasks t JOIN task_revisions v ON (v.task_id, v.revision) = (t.id, t.revision) WHERE t.owner_id = @owner_id AND listed(t)
)
SELECT min(name)::text FROM known LEFT JOIN (SELECT unnest(@created::uuid[]) AS id, true AS fresh) c USING (id)
GROUP BY identity HAVING bool_or(c.fresh) AND bool_or(c.fresh IS NULL) LIMIT 1;
