-- An agent waits for this twice in each step, so it is one statement. It writes nothing unless the claim holds, and returns the
-- run's usage as it was. Writing the same events again, after an answer that was lost, changes nothing.
-- name: AppendClaimedEvents :one
WITH claimed AS MATERIALIZED (
    SELECT r.usage FROM runs r WHERE r.id = @run_id AND r.generation = @generation AND r.status = 'RUNNING' FOR NO KEY UPDATE
), counted AS (
    UPDATE runs r SET usage = @usage::jsonb FROM claimed WHERE r.id = @run_id AND claimed.usage IS DISTINCT FROM @usage::jsonb
), appended AS (
    INSERT INTO session_events (session_id, seq, role, type, content, call_id, tool, input, is_error, reasoning, outward)
    SELECT @session_id::uuid, unnest(@seqs::integer[]), unnest(@roles::text[]), unnest(@types::text[]), unnest(@contents::text[]),
           unnest(@call_ids::text[]), unnest(@tools::text[]), unnest(@inputs::text[]), unnest(@is_errors::boolean[]),
           unnest(@reasonings::text[]), unnest(@outwards::boolean[])
    FROM claimed
    ON CONFLICT DO NOTHING
)
SELECT claimed.usage FROM claimed, pg_notify(@topic::text, sqlc.arg(session_id)::uuid::text);

-- name: AppendEvent :one
INSERT INTO session_events (session_id, seq, role, type, content, call_id, tool, input, is_error)
SELECT @session_id, coalesce(max(e.seq), 0) + 1, @role, @type, @content, '', '', '', @is_error FROM session_events e WHERE e.session_id = @session_id
RETURNING seq;

-- name: ListSessionEvents :many
SELECT * FROM session_events WHERE session_id = @session_id AND seq > @after ORDER BY seq LIMIT @page_size;
