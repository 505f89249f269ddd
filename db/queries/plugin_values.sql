-- name: GetPluginValue :one
SELECT value FROM plugin_values WHERE plugin = @plugin AND owner_id = @owner_id AND key = @key;

-- name: SetPluginValue :execrows
INSERT INTO plugin_values (plugin, owner_id, key, value)
SELECT @plugin, @owner_id, @key, @value
WHERE (SELECT count(*) FROM plugin_values v WHERE v.plugin = @plugin AND v.owner_id = @owner_id AND v.key <> @key) < @most::integer
ON CONFLICT (plugin, owner_id, key) DO UPDATE SET value = excluded.value;

-- name: DeletePluginValue :exec
DELETE FROM plugin_values WHERE plugin = @plugin AND owner_id = @owner_id AND key = @key;

-- The plugins that keep values for an owner and that some tasks use. Values are shared if either owner has another task of the plugin, or the new one has values too.
-- name: PluginsWithValues :many
WITH uses AS (
    SELECT t.id, split_part(v.spec -> 'handler' ->> 'ref', ':', 1) AS plugin
    FROM tasks t JOIN task_revisions v ON (v.task_id, v.revision) = (t.id, t.revision)
    WHERE t.owner_id IN (@old_owner::uuid, @new_owner::uuid) AND listed(t) AND v.kind = 'handler'
)
SELECT DISTINCT p.plugin, (
    EXISTS (SELECT FROM uses WHERE uses.plugin = p.plugin AND uses.id <> ALL(@task_ids::uuid[]))
    OR EXISTS (SELECT FROM plugin_values n WHERE n.plugin = p.plugin AND n.owner_id = @new_owner::uuid))::boolean AS shared
FROM plugin_values p
WHERE p.owner_id = @old_owner::uuid AND p.plugin IN (SELECT plugin FROM uses WHERE uses.id = ANY(@task_ids::uuid[]));

-- name: MovePluginValues :exec
UPDATE plugin_values SET owner_id = @new_owner WHERE owner_id = @old_owner AND plugin = @plugin;
