-- name: AddSpend :exec
INSERT INTO task_spend (task_id, day, usd) VALUES (@task_id, sqlc.arg(day)::text::date, @usd)
ON CONFLICT (task_id, day) DO UPDATE SET usd = task_spend.usd + excluded.usd;

-- name: GetSpend :one
SELECT coalesce(sum(usd) FILTER (WHERE day = sqlc.arg(day)::text::date), 0)::double precision AS today,
       coalesce(sum(usd), 0)::double precision AS this_month
FROM task_spend WHERE task_id = @task_id AND day >= date_trunc('month', sqlc.arg(day)::text::date);

-- name: GetTaskSpec :one
SELECT t.exhausted_until, v.spec
FROM tasks t JOIN task_revisions v ON (v.task_id, v.revision) = (t.id, t.revision)
WHERE t.id = @id;

-- name: SetExhausted :exec
UPDATE tasks SET exhausted_until = @exhausted_until WHERE id = @id;

-- name: IsExhausted :one
SELECT coalesce(exhausted_until > now(), false)::boolean FROM tasks WHERE id = @id;
