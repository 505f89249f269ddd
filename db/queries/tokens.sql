-- name: InsertToken :one
INSERT INTO tokens (id, user_id, kind, name, hash, expires_at, made_from, made_by, scope, task_ids, challenge)
VALUES (@id, @user_id, @kind, @name, @hash, @expires_at, @made_from, @made_by, @scope, @task_ids, @challenge)
RETURNING *;

-- A sign-in stands for the token that it was traded for, if it was not for a link.
-- One that came of a single sign-on works only while the provider's word is fresh.
-- name: Authenticate :one
SELECT sqlc.embed(a), k.id AS token_id, k.kind, k.scope, k.task_ids, coalesce(k.made_from, k.id)::uuid AS origin_id,
       coalesce(CASE WHEN k.kind = 'api' THEN k.expires_at ELSE origin.expires_at END, '0001-01-01Z')::timestamptz AS origin_expires_at
FROM tokens k JOIN accounts a ON a.id = k.user_id LEFT JOIN tokens origin ON origin.id = k.made_from
WHERE k.hash = @hash AND a.deactivated_at IS NULL AND k.revoked_at IS NULL AND origin.revoked_at IS NULL AND coalesce(k.expires_at > now(), true)
  AND (k.made_from IS DISTINCT FROM k.user_id OR EXISTS (SELECT FROM identities i WHERE i.user_id = k.user_id AND i.vouched_until > now()));

-- name: SpendLink :execrows
DELETE FROM tokens WHERE id = @id AND kind = 'link' AND challenge = @challenge;

-- name: ListTokens :many
SELECT * FROM tokens
WHERE user_id = @user_id AND kind <> 'link' AND (created_at, id) < (@before::timestamptz, @before_id::uuid)
ORDER BY created_at DESC, id DESC
LIMIT @page_size;

-- An API token takes along the sign-ins that were made from it, and those of which it was not recorded what they were made from.
-- name: RevokeToken :execrows
UPDATE tokens k SET revoked_at = coalesce(k.revoked_at, now())
FROM tokens named JOIN users u ON u.id = named.user_id
WHERE named.id = @id AND (u.id = @caller_id OR @admin::boolean AND u.tenant_id = @tenant_id) AND k.user_id = named.user_id
  AND (named.id IN (k.id, k.made_from) OR named.name <> 'browser sign-in' AND k.made_from IS NULL AND k.name = 'browser sign-in');

-- A single sign-on is made from its user, and so is whatever is signed in through it.
-- name: RevokeSingleSignOns :exec
UPDATE tokens SET revoked_at = now() WHERE user_id = @user_id AND made_from = user_id AND revoked_at IS NULL;

-- name: DescribeToken :one
SELECT k.name, k.user_id, u.name AS user_name, u.tenant_id, (k.revoked_at IS NOT NULL)::boolean AS revoked
FROM tokens k JOIN users u ON u.id = k.user_id WHERE k.id = @id;

-- The names of those of some tasks that a user can see.
-- name: NameTasksOfUser :many
SELECT v.name FROM tasks t JOIN task_revisions v ON (v.task_id, v.revision) = (t.id, t.revision)
WHERE t.id = ANY(@ids::uuid[]) AND listed(t) AND t.owner_id IN (SELECT owner_id FROM listeners WHERE user_id = @user_id)
ORDER BY v.name;

-- Whether an ID is that of a run, or of its session, whose chain began with a run of one of the tasks.
-- name: CameOfTasks :one
SELECT EXISTS (
    SELECT FROM runs r JOIN runs root ON root.id = coalesce(r.root_run_id, r.id)
    WHERE (r.id = @id OR r.session_id = @id) AND root.task_id = ANY(@task_ids::uuid[]));
