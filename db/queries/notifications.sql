-- name: InsertNotification :exec
INSERT INTO notifications (user_id, type, title, description, task_id, run_id, data, created_at)
SELECT l.user_id, @type, @title, @description, @task_id, @run_id, @data, @created_at
FROM listeners l WHERE l.owner_id = @owner_id;

-- name: ListNotifications :many
SELECT * FROM bell_entries
WHERE user_id = @user_id AND (created_at, id) < (@before::timestamptz, @before_id::uuid) AND @group_key::text IN ('', group_key)
ORDER BY created_at DESC, id DESC
LIMIT @page_size;

-- name: ListNotificationGroups :many
SELECT sqlc.embed(e), g.entries, g.undismissed
FROM (
    SELECT DISTINCT ON (group_key) id, count(*) OVER same::integer AS entries, count(*) FILTER (WHERE NOT dismissed) OVER same::integer AS undismissed
    FROM bell_entries b WHERE b.user_id = @user_id AND @group_key::text IN ('', b.group_key)
    WINDOW same AS (PARTITION BY group_key)
    ORDER BY group_key, created_at DESC, id DESC
) g JOIN bell_entries e USING (id)
WHERE (e.created_at, e.id) < (@before::timestamptz, @before_id::uuid)
ORDER BY e.created_at DESC, e.id DESC
LIMIT @page_size;

-- name: CountUndismissed :one
SELECT count(*)::integer FROM bell_entries WHERE user_id = @user_id AND NOT dismissed;

-- name: DismissNotification :execrows
UPDATE notifications SET dismissed = true WHERE id = @id AND user_id = @user_id;

-- name: DismissAllNotifications :exec
UPDATE notifications SET dismissed = true
WHERE notifications.id IN (SELECT e.id FROM bell_entries e WHERE e.user_id = @user_id AND NOT e.dismissed AND @group_key::text IN ('', e.group_key));
