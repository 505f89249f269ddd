-- Go's zero values stand for NULL. A caller that is about to
-- publish the runs itself gives a head start, after which the relay takes over.
-- name: InsertRuns :exec
INSERT INTO runs (
    id, task_id, revision, owner_id, trigger_source, scheduled_for, slot_count, lane, attempt, retries,
    node_id, skip_reason, status, queued_at, first_queued_at, ready_at, publish_at, finished_at, trace, bulk, ahead, session_id, dry_run,
    root_run_id, params, ping_by)
SELECT id, task_id, revision, owner_id, trigger_source, nullif(scheduled_for, '0001-01-01Z'), slot_count, lane,
       attempt, retries, nullif(node_id, ''), nullif(skip_reason, ''),
       CASE WHEN skip_reason = '' THEN 'QUEUED' ELSE 'SKIPPED' END, @now::timestamptz, first_queued_at,
       nullif(ready_at, '0001-01-01Z'), nullif(ready_at, '0001-01-01Z') + @head_start::interval,
       CASE WHEN skip_reason <> '' THEN @now::timestamptz END, trace, bulk,
       @ahead::boolean, nullif(session_id, '00000000-0000-0000-0000-000000000000'), dry_run,
       nullif(root_run_id, '00000000-0000-0000-0000-000000000000'), nullif(params, '')::jsonb, nullif(ping_by, '0001-01-01Z')
FROM (
    SELECT unnest(@ids::uuid[]) AS id, unnest(@task_ids::uuid[]) AS task_id, unnest(@revisions::integer[]) AS revision,
           unnest(@owner_ids::uuid[]) AS owner_id, unnest(@trigger_sources::text[]) AS trigger_source,
           unnest(@slots::timestamptz[]) AS scheduled_for, unnest(@slot_counts::integer[]) AS slot_count,
           unnest(@lanes::text[]) AS lane, unnest(@attempts::integer[]) AS attempt, unnest(@retries::integer[]) AS retries,
           unnest(@node_ids::text[]) AS node_id, unnest(@skip_reasons::text[]) AS skip_reason,
           unnest(@ready_ats::timestamptz[]) AS ready_at, unnest(@first_queued_ats::timestamptz[]) AS first_queued_at,
           unnest(@traces::text[]) AS trace, unnest(@bulk::boolean[]) AS bulk, unnest(@session_ids::uuid[]) AS session_id,
           unnest(@dry_runs::boolean[]) AS dry_run, unnest(@root_run_ids::uuid[]) AS root_run_id, unnest(@params::text[]) AS params,
           unnest(@ping_bys::timestamptz[]) AS ping_by
) new_runs
ON CONFLICT (task_id, scheduled_for, lane, attempt) WHERE scheduled_for IS NOT NULL DO NOTHING;

-- The pool's connections plan each statement afresh, and that goes for each row's check of its foreign
-- keys too. After this, until the next or the transaction's end, one plan serves all, and it uses the index.
-- name: ReuseQueryPlans :exec
SELECT set_config('plan_cache_mode', 'force_generic_plan', true), set_config('enable_seqscan', 'off', true);

-- name: StopReusingQueryPlans :exec
SELECT set_config('plan_cache_mode', 'force_custom_plan', true), set_config('enable_seqscan', NULL, true);

-- A run is in doubt if the sweeper may be about to fail it. A dry run stands in the way of no other, so it is not counted.
-- name: CountUnfinished :many
SELECT task_id, lane, count(*)::integer AS runs,
       count(*) FILTER (WHERE lease_expires_at <= now() OR status = 'QUEUED' AND NOT late AND ready_at + @queue_ttl::interval <= now())::integer AS in_doubt,
       bool_or(held(r) AND scheduled_for IS NOT NULL)::boolean AS backlog
FROM runs r WHERE task_id = ANY(@task_ids::uuid[]) AND finished_at IS NULL AND NOT dry_run
GROUP BY task_id, lane;

-- name: WaitingOwners :many
SELECT DISTINCT owner_id FROM runs WHERE publish_at IS NOT NULL AND status = 'QUEUED' AND ready_at <= now();

-- Owners take turns, so that the limit cuts only the longest queues.
-- name: WaitingRuns :many
SELECT r.id, r.generation, r.owner_id
FROM runs r JOIN task_revisions v USING (task_id, revision)
WHERE NOT provisional(r) AND r.publish_at IS NOT NULL AND r.status = 'QUEUED' AND r.ready_at <= now()
  AND coalesce(r.node_id = @node_id::text, true) AND v.route = ANY(@routes::text[])
ORDER BY row_number() OVER (PARTITION BY r.owner_id ORDER BY r.bulk, r.ready_at, r.id)
LIMIT @most;

-- Only each owner's latest runs are read, so that the question costs little whatever the answer.
-- name: BackloggedOwners :many
SELECT owner.id::uuid FROM unnest(@owner_ids::uuid[]) AS owner (id)
WHERE @bulk_size::integer <= (
    SELECT count(*) FROM (
        SELECT status, ready_at FROM runs WHERE owner_id = owner.id AND queued_at <= statement_timestamp()
        ORDER BY queued_at DESC LIMIT 2 * @bulk_size::integer
    ) latest WHERE status = 'QUEUED' AND ready_at <= statement_timestamp());

-- name: UnstartedRuns :many
SELECT id, lane FROM runs
WHERE task_id = @task_id AND finished_at IS NULL AND status = 'QUEUED' AND trigger_source = @trigger_source AND attempt = 1 AND started_at IS NULL
  AND dry_run = @dry_run AND params IS NOT DISTINCT FROM nullif(@params::text, '')::jsonb
ORDER BY queued_at, id;

-- name: AnyHeld :one
SELECT EXISTS (SELECT FROM runs r WHERE held(r));

-- The candidates among which policy.Release decides, the longest waiting first. A lane's backlog may be long, so only as
-- many of its oldest slots are read as it could run when idle.
-- A dry run waits for every run under way, and a real one only for real ones.
-- name: HeldRuns :many
WITH lane_busy AS (
    SELECT r.task_id, r.lane, count(*) AS runs, count(*) FILTER (WHERE NOT r.dry_run) AS real_runs FROM runs r
    WHERE r.finished_at IS NULL AND r.ready_at IS NOT NULL AND r.task_id IN (SELECT h.task_id FROM runs h WHERE held(h))
    GROUP BY r.task_id, r.lane
), tenant_busy AS MATERIALIZED (
    SELECT u.tenant_id, count(*) AS runs FROM runs r JOIN throttled_users u ON u.id = r.owner_id
    WHERE r.finished_at IS NULL AND r.ready_at IS NOT NULL
    GROUP BY u.tenant_id
), waiting AS (
    SELECT r.id, r.task_id, r.lane, r.queued_at, r.dry_run,
           row_number() OVER (PARTITION BY r.task_id, r.lane, r.dry_run ORDER BY coalesce(r.scheduled_for, r.queued_at), r.id) AS place
    FROM runs r WHERE held(r) AND (@every::boolean OR r.task_id = ANY(@task_ids::uuid[]))
)
SELECT w.id, w.task_id, t.tenant_id, v.rules,
       (w.place - 1 + coalesce(CASE WHEN w.dry_run THEN lane_busy.runs ELSE lane_busy.real_runs END, 0))::integer AS runs_ahead,
       coalesce(u.max_running, 0)::integer AS quota, coalesce(tenant_busy.runs, 0)::integer AS tenant_runs
FROM waiting w
JOIN tasks t ON t.id = w.task_id
JOIN task_revisions v ON (v.task_id, v.revision) = (t.id, t.revision)
LEFT JOIN lane_busy ON (lane_busy.task_id, lane_busy.lane) = (w.task_id, w.lane)
LEFT JOIN throttled_users u ON u.id = t.owner_id
LEFT JOIN tenant_busy ON tenant_busy.tenant_id = u.tenant_id
WHERE w.place <= (v.rules -> 'MaxInFlight')::integer
ORDER BY w.queued_at, w.id;

-- name: ReleaseRuns :execrows
UPDATE runs r SET ready_at = now(), publish_at = now() WHERE r.id = ANY(@ids::uuid[]) AND held(r);

-- The pause before the next offer grows with the run's wait.
-- name: TakeRunsToPublish :many
UPDATE runs r
SET publish_at = now() + least(greatest(now() - r.ready_at, @shortest::interval), @longest::interval)
FROM task_revisions v
WHERE (v.task_id, v.revision) = (r.task_id, r.revision) AND r.id IN (
    SELECT id FROM runs WHERE publish_at <= now() AND status = 'QUEUED' AND NOT ahead
    ORDER BY publish_at LIMIT @batch FOR NO KEY UPDATE SKIP LOCKED
)
RETURNING r.id, r.generation, r.node_id, r.bulk, v.route;

-- Waking for a run that has been claimed since costs less than reading past thousands of them.
-- name: NextPublish :one
SELECT clock_timestamp()::timestamptz AS now,
       coalesce(least(
           (SELECT min(publish_at) FROM runs WHERE status = 'QUEUED' AND NOT ahead OR publish_at > now()), (SELECT min(publish_at) FROM events)
       ), '0001-01-01Z')::timestamptz AS at;

-- A run meant for a primary that is gone or draining goes to the next one, or to whichever node comes first.
-- name: RerouteRuns :execrows
UPDATE runs r
SET generation = generation + 1, publish_at = r.ready_at, node_id = (
    SELECT n.id FROM open_nodes n, task_revisions v
    WHERE (v.task_id, v.revision) = (r.task_id, r.revision) AND v.route = ANY(n.routes)
    ORDER BY n.joined_at, n.id LIMIT 1)
WHERE r.id IN (
    SELECT id FROM runs q
    WHERE finished_at IS NULL AND status = 'QUEUED' AND lane = '' AND node_id IS NOT NULL
      AND NOT EXISTS (SELECT FROM open_nodes WHERE id = q.node_id)
    LIMIT @batch FOR NO KEY UPDATE SKIP LOCKED
);
