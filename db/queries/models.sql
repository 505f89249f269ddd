-- name: DeclareModels :exec
INSERT INTO models (name, configured) SELECT unnest(@names::text[]), true ON CONFLICT (name) DO UPDATE SET configured = true;

-- name: SetDefaultModel :exec
UPDATE models SET is_default = (name = @name) WHERE is_default <> (name = @name);

-- name: SetModel :exec
INSERT INTO models (name, input_price, output_price, cached_input_price, context_tokens)
VALUES (@name, @input_price, @output_price, @cached_input_price, @context_tokens)
ON CONFLICT (name) DO UPDATE
SET input_price = excluded.input_price, output_price = excluded.output_price,
    cached_input_price = excluded.cached_input_price, context_tokens = excluded.context_tokens;

-- name: ListModels :many
SELECT sqlc.embed(m), EXISTS (SELECT FROM open_nodes WHERE 'prompt/' || m.name = ANY(routes)) AS available
FROM models m ORDER BY m.name;
