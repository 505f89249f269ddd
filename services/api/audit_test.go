package api_test

import (
	"strings"
	"testing"
)

func (a actor) auditFiles(parts ...string) answer {
	a.t.Helper()
	return a.upload("/api/build/audit/files", parts...)
}

func TestAuditOfUploadedFiles(t *testing.T) {
	t.Parallel()
	user := start(t).operator.addUser("reader", "user")
	const tasks = "task_id,cron,timezone\na,0 9 * * *,UTC\n"
	const runs = "task_id,started_at\na,2026-03-01T09:00:00Z\na,2026-03-03T09:00:00Z\n"

	got := user.auditFiles("tasks", tasks, "runs", runs).ok()
	if got.text("findings.0.kind") != "missed" || got.text("findings.0.scheduled_for") != "2026-03-02T09:00:00Z" {
		t.Errorf("got %s", got.body)
	}
	user.auditFiles("tasks", tasks, "runs", runs, "options", `{"from": "2026-03-03T00:00:00Z"}`).has(object{"findings": []any{}})
	user.auditFiles("tasks", tasks).refused(422, "runs")
	user.auditFiles("tasks", tasks, "runs", runs, "options", `{"timezone": "Mars/Olympus"}`).refused(422, "Mars/Olympus")
	user.auditFiles("tasks", tasks, "runs", runs, "options", `{"colour": 1}`).refused(422, "colour")
	user.call("POST", "/api/build/audit/files", "--b\r\nContent-Disposition: form-data; name=runs\r\n\r\ncut off", "Content-Type", "multipart/form-data; boundary=b").
		refused(422, "whole multipart form")
	user.auditFiles("notes", "").refused(422, "multipart")
	user.auditFiles("tasks", tasks, "runs", strings.Repeat("x", 32<<20)).refused(422, "32 MiB")
}
