-- +goose Up
-- Whether a group gave the admin's role must outlast the user's link to a provider.
ALTER TABLE users ADD COLUMN admin_by_group boolean NOT NULL DEFAULT false;
UPDATE users SET admin_by_group = true WHERE role = 'admin' AND id IN (SELECT user_id FROM identities WHERE admin_by_group);
ALTER TABLE identities DROP COLUMN admin_by_group;

-- Only the failures since the task was last resumed count toward pause_after_failures.
ALTER TABLE tasks ADD COLUMN streak_at_resume integer NOT NULL DEFAULT 0;
