-- +goose Up
CREATE TABLE secrets (
    id         uuid        PRIMARY KEY,
    owner_id   uuid        NOT NULL REFERENCES users,
    name       text        NOT NULL,
    -- Opens only for this owner and name.
    sealed     bytea       NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (owner_id, name)
);

CREATE TABLE run_logs (
    run_id  uuid   NOT NULL REFERENCES runs ON DELETE CASCADE,
    -- How many bytes the run had written before, to both streams. Dropped output shows as a jump.
    start   bigint NOT NULL,
    stream  text   NOT NULL CHECK (stream IN ('stdout', 'stderr')),
    content bytea  NOT NULL,
    PRIMARY KEY (run_id, start)
);
