-- name: InsertRestore :exec
INSERT INTO restores DEFAULT VALUES;

-- name: LastRestore :one
SELECT coalesce(max(at), '0001-01-01Z')::timestamptz FROM restores;

-- The unfinished runs that could have been worked on by now.
-- name: LockStartableRuns :many
SELECT r.id, r.generation FROM runs r
WHERE r.finished_at IS NULL AND r.ping_by IS NULL AND NOT provisional(r) AND coalesce(r.ready_at <= now(), true)
FOR NO KEY UPDATE;
