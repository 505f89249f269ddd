-- Statements that wait for several rows take them in the order of their ids, so that none deadlocks with another.
--
-- The planner's statistics say that next to no run is unfinished, and in a burst that is false. Left to choose,
-- it would read all of them for each batch. So a batch leads, and looks up each of its runs by the key alone.

-- It must change no indexed column: see the table's fillfactor. It waits for no row, as the executor's slots would wait with it.
-- name: ClaimRuns :many
WITH claimable AS MATERIALIZED (
    SELECT queued.id
    FROM (SELECT unnest(@ids::uuid[]) AS id, unnest(@generations::integer[]) AS generation ORDER BY 1) given
    CROSS JOIN LATERAL (
        SELECT r.id FROM runs r
        WHERE r.id = given.id AND r.generation = given.generation AND r.status = 'QUEUED' AND r.ready_at <= statement_timestamp()
        FOR NO KEY UPDATE SKIP LOCKED
    ) queued
    LIMIT @most
), claimed AS (
    UPDATE runs r
    SET status = 'RUNNING', ahead = false, node_id = @node_id::text, started_at = coalesce(r.started_at, clock_timestamp()),
        claimed_at = clock_timestamp(), lease_expires_at = clock_timestamp() + @lease::interval
    WHERE r.id = ANY(array(SELECT id FROM claimable))
    RETURNING r.id, r.generation, r.task_id, r.revision, r.owner_id, r.trigger_source, r.scheduled_for, r.attempt, r.started_at,
              r.session_id, r.worked, r.usage, r.trace, r.dry_run, r.root_run_id, r.params
), owners AS MATERIALIZED (
    SELECT id, operator OR role = 'system' AS privileged, role = 'team' AS team, effectively_enabled
    FROM accounts WHERE id = ANY(array(SELECT DISTINCT owner_id FROM claimed))
)
SELECT c.id, c.generation, c.task_id, c.owner_id, c.trigger_source, c.scheduled_for, c.attempt, c.started_at,
       c.session_id, c.worked, c.usage, c.trace, c.dry_run, c.root_run_id, c.params, a.effectively_enabled,
       -- Only an operator can give a team a command.
       (a.privileged OR a.team AND v.kind <> 'handler')::boolean AS privileged,
       v.route, v.binary_spec, (CASE WHEN v.binary_spec IS NULL THEN v.spec::text ELSE '' END)::text AS json_spec,
       EXISTS (SELECT FROM tasks t WHERE t.id = c.task_id AND t.deleted_at IS NOT NULL) AS task_deleted
FROM claimed c JOIN owners a ON a.id = c.owner_id JOIN task_revisions v USING (task_id, revision);

-- name: ClaimableRuns :many
SELECT queued.id, queued.generation
FROM (SELECT unnest(@ids::uuid[]) AS id, unnest(@generations::integer[]) AS generation) given
CROSS JOIN LATERAL (
    SELECT r.id, r.generation FROM runs r
    WHERE r.id = given.id AND r.generation = given.generation AND r.status = 'QUEUED' AND NOT held(r) LIMIT 1
) queued;

-- name: RenewLeases :many
WITH ours AS MATERIALIZED (
    SELECT running.id
    FROM (SELECT unnest(@ids::uuid[]) AS id, unnest(@generations::integer[]) AS generation ORDER BY 1) claim
    CROSS JOIN LATERAL (
        SELECT r.id FROM runs r WHERE r.id = claim.id AND r.generation = claim.generation AND r.status = 'RUNNING' FOR NO KEY UPDATE
    ) running
)
UPDATE runs r SET lease_expires_at = now() + @lease::interval, publish_at = NULL
WHERE r.id = ANY(array(SELECT id FROM ours))
RETURNING r.id, r.generation, r.cancel_requested;

-- Holds off the sweeper for the rest of the transaction, or finds that it came first.
-- name: HoldClaim :one
SELECT id FROM runs WHERE id = @id AND generation = @generation AND status = 'RUNNING' FOR NO KEY UPDATE;

-- name: SetRunSession :exec
UPDATE runs SET session_id = @session_id WHERE id = @id;

-- name: FinishRuns :many
WITH outcome AS (
    SELECT unnest(@ids::uuid[]) AS id, unnest(@generations::integer[]) AS generation, unnest(@statuses::text[]) AS status,
           unnest(@summaries::text[]) AS summary, unnest(@error_classes::text[]) AS error_class,
           unnest(@error_details::text[]) AS error_detail, unnest(@results::text[]) AS result,
           unnest(@skip_reasons::text[]) AS skip_reason
    ORDER BY 1
), unfinished AS MATERIALIZED (
    SELECT outcome.* FROM outcome CROSS JOIN LATERAL (
        SELECT FROM runs r
        WHERE r.id = outcome.id AND r.generation = outcome.generation AND r.status IN ('QUEUED', 'RUNNING', 'AWAITING_APPROVAL')
        FOR NO KEY UPDATE
    ) locked
)
UPDATE runs r
SET status = o.status, finished_at = clock_timestamp(), lease_expires_at = NULL, publish_at = NULL, ahead = false,
    summary = nullif(o.summary, ''), error_class = nullif(o.error_class, ''),
    error_detail = nullif(o.error_detail, ''), result = nullif(o.result, '')::jsonb,
    skip_reason = nullif(o.skip_reason, ''), started_at = CASE WHEN o.skip_reason = '' THEN r.started_at END
FROM unfinished o WHERE r.id = o.id AND r.id = ANY(@ids::uuid[])
RETURNING r.id, r.generation, r.task_id, r.owner_id, r.trigger_source, r.session_id, r.dry_run;

-- name: GetFailures :many
SELECT r.id, r.revision, r.scheduled_for, r.lane, r.attempt, r.retries, r.first_queued_at, r.trace, r.bulk, r.cancel_requested, r.root_run_id, r.params,
       v.rules, coalesce(v.spec -> 'retry', '{}')::jsonb AS retry, t.deleted_at, t.pause_reason,
       EXISTS (SELECT FROM handlers WHERE 'handler/' || ref = v.route AND NOT available) AS handler_gone
FROM runs r JOIN task_revisions v USING (task_id, revision) JOIN tasks t ON t.id = r.task_id
WHERE r.id = ANY(@ids::uuid[])
ORDER BY r.task_id, r.id;

-- name: LetFailureStand :exec
UPDATE runs SET failure_stands = true WHERE id = @id;
