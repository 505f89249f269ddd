-- name: SetSkill :one
INSERT INTO skills (owner_id, name, description, content)
SELECT @owner_id, @name, @description, @content
WHERE (SELECT count(*) FROM skills s WHERE s.owner_id = @owner_id AND s.name <> @name) < @most::integer
ON CONFLICT (owner_id, name) DO UPDATE SET description = excluded.description, content = excluded.content, updated_at = now()
RETURNING *;

-- name: GetSkill :one
SELECT * FROM skills WHERE owner_id = @owner_id AND name = @name;

-- name: ListSkills :many
SELECT owner_id, name, description, (CASE WHEN @whole::boolean THEN content ELSE '' END)::text AS content, updated_at
FROM skills WHERE owner_id = @owner_id ORDER BY name;

-- name: DeleteSkill :execrows
DELETE FROM skills WHERE owner_id = @owner_id AND name = @name;
