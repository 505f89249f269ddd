-- A node whose lease had lapsed joins anew, behind the others.
-- name: RenewNode :exec
INSERT INTO nodes (id, routes, slots, active_runs, lease_expires_at)
VALUES (@id, @routes, @slots, @active_runs, now() + @lease::interval)
ON CONFLICT (id) DO UPDATE
SET routes = excluded.routes, slots = excluded.slots, active_runs = excluded.active_runs,
    lease_expires_at = excluded.lease_expires_at,
    joined_at = CASE WHEN nodes.lease_expires_at > now() THEN nodes.joined_at ELSE now() END;

-- name: DeleteNode :exec
DELETE FROM nodes WHERE id = @id;

-- name: LiveNodes :many
SELECT * FROM nodes WHERE lease_expires_at > now() ORDER BY joined_at, id;
