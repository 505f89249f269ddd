-- +goose Up
-- When each task was on the schedule, and under which timing. Its slots are those in (began_at, ended_at].
CREATE TABLE schedule_spans (
    task_id  uuid        NOT NULL,
    revision integer     NOT NULL,
    began_at timestamptz NOT NULL,
    ended_at timestamptz,
    FOREIGN KEY (task_id, revision) REFERENCES task_revisions
);
CREATE INDEX schedule_spans_by_task ON schedule_spans (task_id, began_at);
CREATE UNIQUE INDEX schedule_spans_one_open ON schedule_spans (task_id) WHERE ended_at IS NULL;

INSERT INTO schedule_spans (task_id, revision, began_at)
SELECT id, revision, next_run_at - interval '1 microsecond' FROM tasks WHERE next_run_at IS NOT NULL;
