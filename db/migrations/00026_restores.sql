-- +goose Up
-- When this database came back from a backup. A slot before such a time may have run already, so it is not caught up.
CREATE TABLE restores (
    at timestamptz PRIMARY KEY DEFAULT now()
);
