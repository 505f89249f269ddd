-- +goose Up
-- The notifier's outbox. A row stays until the notifier has acted on it, so losing the bus loses none.
CREATE TABLE events (
    id         uuid        PRIMARY KEY DEFAULT gen_random_uuid(),
    type       text        NOT NULL,
    task_id    uuid        NOT NULL REFERENCES tasks,
    run_id     uuid,
    detail     text        NOT NULL,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    publish_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX events_outbox ON events (publish_at);

CREATE TABLE notifications (
    id          uuid        PRIMARY KEY DEFAULT gen_random_uuid(),
    user_id     uuid        NOT NULL REFERENCES users,
    type        text        NOT NULL,
    title       text        NOT NULL,
    description text        NOT NULL,
    task_id     uuid        NOT NULL REFERENCES tasks,
    run_id      uuid,
    dismissed   boolean     NOT NULL DEFAULT false,
    created_at  timestamptz NOT NULL
);
CREATE INDEX notifications_by_user ON notifications (user_id, created_at, id);
CREATE INDEX notifications_undismissed ON notifications (user_id) WHERE NOT dismissed;
