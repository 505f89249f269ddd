-- name: InsertSession :exec
INSERT INTO sessions (id, owner_id, name, origin, run_id) VALUES (@id, @owner_id, @name, @origin, @run_id);

-- name: GetSession :one
SELECT * FROM sessions WHERE id = @id AND owner_id = ANY(@owners::uuid[]);

-- name: ListSessions :many
SELECT * FROM sessions
WHERE owner_id = @owner_id AND (@origin::text = '' OR origin = @origin)
  AND (created_at, id) < (@before::timestamptz, @before_id::uuid)
ORDER BY created_at DESC, id DESC
LIMIT @page_size;
