-- name: InsertChannel :one
INSERT INTO channels (id, owner_id, name, kind, destination, sealed)
SELECT @id, @owner_id, @name, @kind, @destination, @sealed
WHERE (SELECT count(*) FROM channels c WHERE c.owner_id = @owner_id) < @most::integer
RETURNING *;

-- name: GetChannel :one
SELECT * FROM channels WHERE id = @id AND owner_id = @owner_id;

-- name: ListChannels :many
SELECT * FROM channels
WHERE owner_id = @owner_id AND (created_at, id) < (@before::timestamptz, @before_id::uuid)
ORDER BY created_at DESC, id DESC
LIMIT @page_size;

-- The lock makes notifiers take turns at deciding what a channel has already been told.
-- name: LockChannels :many
SELECT id FROM channels WHERE owner_id = @owner_id AND id::text = ANY(@ids::text[]) ORDER BY id FOR NO KEY UPDATE;

-- name: DeleteChannel :execrows
DELETE FROM channels WHERE id = @id AND owner_id = @owner_id;
