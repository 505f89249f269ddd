package browser_test

import (
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/pkg/client"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/systest"
)

func TestATasksStateIsToldAsItIs(t *testing.T) {
	t.Parallel()
	p := signedIn(t, nil)
	limited := command("Limited", "true")
	limited.MaxExecutions = new(int32(1))
	limited = systest.Create(t, p.Admin, systest.EverySecond, limited)
	var once *pb.Task
	// The task is refused if its time passes before the request arrives.
	systest.Await(t, "a task that runs once to be saved", func() bool {
		soon := client.At(time.Now().Add(2 * time.Second))
		once, _ = p.Admin.Tasks.CreateTask(t.Context(), &pb.CreateTaskRequest{Task: soon.Apply(command("Once", "true"))})
		return once != nil
	})
	p.visit("/tasks/" + limited.Id)
	p.sees(".notice", "as often as its limit allows")
	systest.Update(t, p.Admin, limited.Id, &pb.Task{MaxExecutions: new(int32(5))})
	p.sees(".notice", "can be resumed")
	p.follow("/tasks/" + once.Id)
	p.sees(id("task-status-finished"), "Finished")
}

func TestABackfillAndAJumpToADate(t *testing.T) {
	t.Parallel()
	p := signedIn(t, nil)
	task := systest.Create(t, p.Admin, "0 12 1 1 *", command("Yearly", "true"))
	p.visit("/tasks/" + task.Id)
	p.click(id("backfill"), "")
	p.choose(field("from"), "2020-01-01T00:00")
	p.choose(field("to"), "2022-06-01T00:00")
	p.inspect("backfill")
	p.click("dialog button", "Queue")
	p.sees(".toast", "Queued 3 runs")
	systest.AwaitRuns(t, p.Admin, task.Id, 3, systest.Is("SUCCEEDED"))

	servertest.Exec(t, p.DatabaseURL, "UPDATE runs SET queued_at = scheduled_for WHERE task_id = $1", task.Id)
	for _, path := range []string{"/tasks/" + task.Id, "/runs"} {
		p.visit(path)
		p.sees("tbody", "2022")
		p.choose(`[name="date"]`, "2021-01-01")
		p.sees("tbody tr:first-child", "Jan 1, 2021, 1:00:00")
		p.choose(`[name="since"]`, "2021-01-01")
		p.sees("tbody tr:only-child", "Jan 1, 2021, 1:00:00")
	}
	p.inspect("runs-between-dates")
}

func TestTheBellGroupsByTaskAndPages(t *testing.T) {
	t.Parallel()
	p := signedIn(t, writer)
	waiting := p.waitingRun("Asking")
	systest.RunOnce(t, p.Admin, command("Quiet", "exit 1"))
	noisy := systest.RunOnce(t, p.Admin, command("Noisy", "exit 1"))
	systest.AwaitBell(t, p.Admin, 3)
	servertest.Exec(t, p.DatabaseURL, `
		INSERT INTO notifications (user_id, type, title, description, task_id, run_id, created_at)
		SELECT user_id, type, title, 'Failure ' || n || '.', task_id, run_id, created_at + n * interval '1 millisecond'
		FROM notifications, generate_series(2, 55) n WHERE task_id = $1`, noisy.TaskId)
	if _, err := p.Admin.Runs.CancelRun(t.Context(), &pb.CancelRunRequest{Id: waiting.Id}); err != nil {
		t.Fatal(err)
	}
	p.visit("/tasks")
	p.click(id("bell"), "")
	p.sees("#bell .unread", "Quiet")
	p.sees("#bell .entry:not(.unread)", "no longer needs your approval")
	p.inspect("bell-grouped")
	p.click("#bell button", "All 55 notifications")
	p.sees("#bell", "Failure 36.")
	p.click("#bell button", "Older")
	p.sees("#bell", "Failure 35.")
	p.click("#bell button", "Mark these as read")
	p.sees(id("bell"), "Notifications, 1 unread")
}
