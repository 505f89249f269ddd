-- name: InsertGroup :one
INSERT INTO groups (id, owner_id, name) VALUES (@id, @owner_id, @name) RETURNING *;

-- name: OwnsGroup :one
SELECT EXISTS (SELECT FROM groups WHERE id = @id AND owner_id = @owner_id);

-- name: ListGroups :many
SELECT * FROM groups
WHERE owner_id = @owner_id AND (created_at, id) < (@before::timestamptz, @before_id::uuid)
ORDER BY created_at DESC, id DESC
LIMIT @page_size;

-- name: LockGroup :one
SELECT * FROM groups WHERE id = @id AND owner_id = @owner_id FOR NO KEY UPDATE;

-- name: RenameGroup :one
UPDATE groups SET name = @name WHERE id = @id AND owner_id = @owner_id RETURNING *;

-- name: DeleteGroup :one
DELETE FROM groups WHERE id = @id AND owner_id = @owner_id RETURNING *;
