-- +goose Up
CREATE TABLE plugins (
    name       text        PRIMARY KEY,
    kind       text        NOT NULL CHECK (kind IN ('host', 'go', 'wasm')),
    enabled    boolean     NOT NULL DEFAULT true,
    -- A belfry.v1.PluginManifest, in its JSON form.
    manifest   jsonb       NOT NULL,
    module     bytea       CHECK ((module IS NOT NULL) = (kind = 'wasm')),
    -- New with each install. What an executor reports of an earlier one does not count.
    install_id uuid        NOT NULL,
    loaded     boolean     NOT NULL,
    error      text        CHECK (error IS NULL OR NOT loaded),
    updated_at timestamptz NOT NULL DEFAULT now()
);

-- A row outlives its plugin, for the tasks that still name it.
CREATE TABLE handlers (
    ref            text        PRIMARY KEY,
    plugin         text        NOT NULL,
    description    text        NOT NULL,
    params_schema  jsonb,
    operators_only boolean     NOT NULL,
    -- Whether the plugin has the handler. For a Go plugin, that is whether executors have had it of late.
    present        boolean     NOT NULL DEFAULT true,
    seen_at        timestamptz NOT NULL DEFAULT now(),
    -- Present, in a plugin that is enabled and has not failed.
    available      boolean     NOT NULL DEFAULT true,
    -- False until the handler's tasks have been paused or resumed to match.
    settled        boolean     NOT NULL DEFAULT true
);
CREATE INDEX task_revisions_by_handler ON task_revisions (route) WHERE kind = 'handler';
CREATE INDEX tasks_declared ON tasks (declared_by) WHERE declared_by IS NOT NULL;

CREATE TABLE plugin_values (
    plugin   text  NOT NULL REFERENCES plugins ON DELETE CASCADE,
    owner_id uuid  NOT NULL REFERENCES users,
    key      text  NOT NULL,
    value    bytea NOT NULL,
    PRIMARY KEY (plugin, owner_id, key)
);

-- Retention has deleted runs up to here, so what became of earlier slots is no longer known.
ALTER TABLE tasks ADD COLUMN pruned_through timestamptz;
