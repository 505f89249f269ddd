-- Writing the same chunks again, after an answer that was lost, changes nothing.
-- name: InsertLogChunks :exec
INSERT INTO run_logs (run_id, start, stream, content)
SELECT @run_id, unnest(@starts::bigint[]), unnest(@streams::text[]), unnest(@contents::bytea[])
ON CONFLICT DO NOTHING;

-- name: DropLogChunks :exec
DELETE FROM run_logs WHERE run_id = @run_id AND start >= @gap_start AND start < @gap_end;

-- name: ListLogChunks :many
SELECT start, stream, content FROM run_logs WHERE run_id = @run_id AND start >= @start ORDER BY start LIMIT @page_size;

-- name: RunFinished :one
SELECT (finished_at IS NOT NULL)::boolean FROM runs WHERE id = @id AND owner_id = ANY(@owners::uuid[]);
