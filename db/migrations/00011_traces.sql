-- +goose Up
-- The W3C traceparent of the span that queued the run; empty where tracing is off.
ALTER TABLE runs ADD COLUMN trace text NOT NULL DEFAULT '';
