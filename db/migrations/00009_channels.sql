-- +goose Up
ALTER TABLE settings ADD COLUMN allow_private_webhooks boolean NOT NULL DEFAULT false;

CREATE TABLE channels (
    id          uuid        PRIMARY KEY,
    owner_id    uuid        NOT NULL REFERENCES users,
    name        text        NOT NULL,
    kind        text        NOT NULL,
    -- What may be shown of where it sends.
    destination text        NOT NULL,
    -- The whole URL, and the signing secret; NULL for e-mail.
    sealed      bytea,
    created_at  timestamptz NOT NULL DEFAULT now()
);
CREATE UNIQUE INDEX channels_name ON channels (owner_id, lower(name));

CREATE TABLE deliveries (
    id              uuid        PRIMARY KEY,
    channel_id      uuid        NOT NULL REFERENCES channels ON DELETE CASCADE,
    topic           text        NOT NULL,
    -- The event's type, which is finer than the topic.
    type            text        NOT NULL,
    title           text        NOT NULL,
    detail          text        NOT NULL,
    task_id         uuid,
    task_name       text        NOT NULL,
    run_id          uuid,
    status          text        NOT NULL CHECK (status IN ('PENDING', 'DELIVERED', 'FAILED')),
    attempts        integer     NOT NULL DEFAULT 0,
    last_error      text,
    -- Taking a delivery puts this off, so one whose notifier died is taken again.
    next_attempt_at timestamptz CHECK ((next_attempt_at IS NOT NULL) = (status = 'PENDING')),
    created_at      timestamptz NOT NULL,
    -- Of a failure: the task has since recovered. Of a recovery: it has since failed.
    outdated        boolean     NOT NULL DEFAULT false
);
CREATE INDEX deliveries_due ON deliveries (channel_id, next_attempt_at) WHERE next_attempt_at IS NOT NULL;
CREATE INDEX deliveries_by_channel ON deliveries (channel_id, created_at, id);
CREATE INDEX deliveries_by_task ON deliveries (task_id, created_at) WHERE topic IN ('failure', 'recovery');
