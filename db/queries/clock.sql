-- name: Now :one
SELECT clock_timestamp()::timestamptz;

-- Listeners hear it when the transaction commits.
-- name: Signal :exec
SELECT pg_notify(@channel::text, @payload::text);
