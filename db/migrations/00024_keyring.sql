-- +goose Up
-- The keys that have sealed anything, from the first rotation on. There is one copy of
-- the list for each key that a service may be given, and it is sealed with that key.
CREATE TABLE keyring (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    copies   bytea[] NOT NULL DEFAULT '{}'
);
INSERT INTO keyring DEFAULT VALUES;

-- The running services, each with something that is sealed with the key that it would have after a restart.
CREATE TABLE key_holders (
    id      uuid        PRIMARY KEY,
    name    text        NOT NULL,
    proof   bytea       NOT NULL,
    expires timestamptz NOT NULL
);

-- Counts the edits of what is sealed. A rotation changes the bytes, but not this.
ALTER TABLE integrations ADD COLUMN secrets_revision integer NOT NULL DEFAULT 0;
