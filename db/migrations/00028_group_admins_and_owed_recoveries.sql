-- +goose Up
-- Whether a group gave the admin's role must outlast the user's link to a provider.
ALTER TABLE users ADD COLUMN admin_by_group boolean NOT NULL DEFAULT false;
UPDATE users SET admin_by_group = true WHERE role = 'admin' AND id IN (SELECT user_id FROM identities WHERE admin_by_group);
ALTER TABLE identities DROP COLUMN admin_by_group;

-- A task's channels may still wait to hear of its recovery when its streak has been reset, as by a resume.
ALTER TABLE tasks ADD COLUMN owes_recovery boolean NOT NULL DEFAULT false;
DROP INDEX tasks_failing;
CREATE INDEX tasks_failing ON tasks (id) WHERE failure_streak > 0 OR owes_recovery;
