-- +goose Up
-- The spec again, in protobuf's binary form, which a claim reads several times as fast. Large and earlier revisions have none.
ALTER TABLE task_revisions ADD COLUMN binary_spec bytea;
