package browser_test

import (
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/systest"
)

func TestThePreviewKeepsToTheBoundsAndNamesItsZone(t *testing.T) {
	t.Parallel()
	p := signedIn(t, nil, 422)
	task := systest.Create(t, p.Admin, "0 9 * * *", &pb.Task{Prompt: new("report"), Timezone: "Asia/Tokyo", StartAt: timestamppb.New(time.Date(2098, 5, 1, 0, 0, 0, 0, time.UTC))})
	p.visit("/tasks/" + task.Id)
	p.sees(".facts", "AM GMT+9")
	p.click(id("edit-task"), "")
	p.sees(id("schedule-preview")+" li:first-child", "May 1, 2098, 9:00")
	p.click("summary", "Lifetime")
	p.choose(field("end_at"), "2098-05-01T12:00")
	p.sees(id("schedule-preview")+" li:only-child", "2:00")
	p.choose(field("end_at"), "2097-05-01T12:00")
	p.sees(".error", "This is before “Not before”")
}

func TestRefusalsSpeakOfTheForm(t *testing.T) {
	t.Parallel()
	p := signedIn(t, nil, 422)
	p.click(id("new-task-button"), "")
	p.fill(id("task-name-input"), "Words")
	p.fill(id("task-prompt-input"), "report")
	p.fill(id("interval-every"), "99999999999")
	p.sees(`[data-path="editor_payload.every"] .error`, "This is too large")
	p.fill(id("interval-every"), "1.5")
	p.sees(".error", "This must be a whole number")
	p.fill(id("interval-every"), "7")
	p.click(`[value="advanced"]`, "")
	p.fill(field("editor_payload.cron"), "\b")
	p.sees(`[data-path="editor_payload.cron"] .error`, "This is required")
	p.click(`[value="interval"]`, "")
	p.holds(id("interval-every"), "7")

	p.fill(field("timezone"), "\b")
	p.click(id("save-task"), "")
	p.sees(`[data-path="timezone"] .error`, "This is required")
	p.fill(field("timezone"), "Tokyo")
	p.sees(".error", "did you mean Asia/Tokyo?")
	p.click("button", "Use Asia/Tokyo")

	p.click(`[value="once"]`, "")
	p.choose(field("ui.once"), "2020-03-01T09:00")
	p.sees(id("schedule-preview"), "It would never run")
	p.click(id("save-task"), "")
	p.sees(`[data-path="ui.once"] .error`, "has passed")
	p.choose(field("ui.once"), "2098-03-01T09:00")
	p.sees(id("schedule-preview"), "Mar 1, 2098")
	p.inspect("editor-once")
	p.save()
	if got := p.tasks()[0]; got.CronExpression != "@at 2098-03-01T09:00" || got.Timezone != "Asia/Tokyo" {
		t.Errorf("saved %v", got)
	}
	p.click(id("edit-task"), "")
	p.holds(field("ui.once"), "2098-03-01T09:00")
}

func TestTheEditorLosesNothing(t *testing.T) {
	t.Parallel()
	p := signedIn(t, nil, 422)
	if _, err := p.Admin.Secrets.SetSecret(t.Context(), &pb.SetSecretRequest{Name: "db", Value: "hunter2"}); err != nil {
		t.Fatal(err)
	}
	task := systest.Create(t, p.Admin, systest.Distant, &pb.Task{Prompt: new("report"), Description: new("one\ntwo")})
	p.visit("/tasks/" + task.Id + "/edit")
	p.click("summary", "Description")
	p.click("summary", "Timeout")
	p.sees(field("timeout_seconds")+`[placeholder="3600"]:placeholder-shown`, "")
	p.until(`(selector) => { const e = document.querySelector(selector); e.focus(); e.setSelectionRange(7, 7); return true }`, field("description"))
	p.press("!")
	p.click(`[value="shell"]`, "")
	p.sees(field("timeout_seconds")+`[placeholder="300"]:placeholder-shown`, "")
	p.fill(id("task-command-input"), "cat")
	p.click("summary", "Folder, environment")
	p.paste(field("shell.stdin"), "a\r\nb\r\n")
	p.sees(`[data-path="shell.stdin"]`, "CRLF")
	p.press("c\r")
	p.click(`[data-path="shell.secrets"] button`, "Add")
	p.choose(`[data-path="shell.secrets"] select`, "db")
	p.click(id("save-task"), "")
	p.sees(`[data-path="shell.secrets"] .error`, "no name")
	p.fill(`[data-path="shell.secrets"] input`, "PASSWORD")
	p.save()
	got := systest.Task(t, p.Admin, task.Id)
	if got.GetDescription() != "one\ntwo!" || got.Shell.GetStdin() != "a\r\nb\r\nc\r\n" || got.Shell.Secrets["PASSWORD"] != "db" || got.TimeoutSeconds != 300 {
		t.Errorf("saved %v", got)
	}
}

func TestATaskCanBeSavedAfterItsAppIsRemoved(t *testing.T) {
	t.Parallel()
	p := signedIn(t, nil, 409)
	app := p.addApp()
	task := systest.Create(t, p.Admin, systest.Distant, &pb.Task{Name: "Scribe", Prompt: new("write"), PreApprovedAppIds: []string{app.Id}})
	p.visit("/settings/apps")
	p.click("tbody button", "Remove")
	p.click("dialog button", "Remove")
	p.sees("dialog li", "Scribe")
	p.click("dialog button", "Remove anyway")
	p.sees(".state", "No apps yet")

	p.follow("/tasks/" + task.Id + "/edit")
	p.fill(id("task-name-input"), "Renamed")
	p.save()
	p.click(id("edit-task"), "")
	p.click("summary", "Tools and approvals")
	p.click(".pills label", "removed")
	p.save()
	if got := systest.Task(t, p.Admin, task.Id); got.Name != "Renamed" || len(got.PreApprovedAppIds) != 0 {
		t.Errorf("saved %v", got)
	}
}

func TestATaskBecomesAMonitorWithTheDefaultGrace(t *testing.T) {
	t.Parallel()
	p := signedIn(t, nil)
	task := systest.Create(t, p.Admin, systest.Distant, &pb.Task{Shell: &pb.Shell{Command: "true"}})
	p.visit("/tasks/" + task.Id + "/edit")
	p.click("label", "Monitor")
	p.click(id("save-task"), "")
	p.sees("pre.secret", "/ping/")
	if got := systest.Task(t, p.Admin, task.Id); got.Shell != nil || got.Monitor.GetGraceSeconds() != 300 {
		t.Errorf("saved %v", got)
	}
}

func TestAnEditOfOneParamKeepsAnothersEmptyDefault(t *testing.T) {
	t.Parallel()
	p := signedIn(t, nil)
	task := systest.Create(t, p.Admin, systest.Distant, &pb.Task{Prompt: new("report"), Params: []*pb.Param{{Name: "a"}, {Name: "b", Default: new("")}}})
	p.visit("/tasks/" + task.Id + "/edit")
	p.click("summary", "Chain and params")
	p.fill(`[data-input="param-name"]`, "first")
	p.save()
	if got := systest.Task(t, p.Admin, task.Id).Params; got[0].Name != "first" || got[0].Default != nil || got[1].Default == nil {
		t.Errorf("saved %v", got)
	}
}
