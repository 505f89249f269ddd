-- name: GetPluginValue :one
SELECT value FROM plugin_values WHERE plugin = @plugin AND owner_id = @owner_id AND key = @key;

-- name: SetPluginValue :execrows
INSERT INTO plugin_values (plugin, owner_id, key, value)
SELECT @plugin, @owner_id, @key, @value
WHERE (SELECT count(*) FROM plugin_values v WHERE v.plugin = @plugin AND v.owner_id = @owner_id AND v.key <> @key) < @most::integer
ON CONFLICT (plugin, owner_id, key) DO UPDATE SET value = excluded.value;

-- name: DeletePluginValue :exec
DELETE FROM plugin_values WHERE plugin = @plugin AND owner_id = @owner_id AND key = @key;
