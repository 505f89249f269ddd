-- What concerns the system user's tasks goes to every operator.
-- name: InsertNotification :exec
INSERT INTO notifications (user_id, type, title, description, task_id, run_id, data, created_at)
SELECT a.id, @type, @title, @description, @task_id, @run_id, @data, @created_at
FROM accounts a
WHERE CASE WHEN @to_operators::boolean THEN a.operator ELSE a.id = @owner_id::uuid END;

-- name: ListNotifications :many
SELECT * FROM notifications
WHERE user_id = @user_id AND (created_at, id) < (@before::timestamptz, @before_id::uuid)
ORDER BY created_at DESC, id DESC
LIMIT @page_size;

-- name: CountUndismissed :one
SELECT count(*)::integer FROM notifications WHERE user_id = @user_id AND NOT dismissed;

-- name: DismissNotification :execrows
UPDATE notifications SET dismissed = true WHERE id = @id AND user_id = @user_id;

-- name: DismissAllNotifications :exec
UPDATE notifications SET dismissed = true WHERE user_id = @user_id AND NOT dismissed;

-- name: DismissApprovalNotification :exec
UPDATE notifications SET dismissed = true WHERE user_id = @user_id AND NOT dismissed AND data ->> 'approval_id' = @approval_id::text;
