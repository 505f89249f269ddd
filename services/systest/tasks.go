package systest

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/belfry-scheduler/belfry/pkg/client"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
)

// Schedules for tests.
const (
	EverySecond = "* * * * * *"
	// Distant has a next slot, which no test lives to see.
	Distant = "@at 2099-01-01T00:00"
)

// Create saves a task on a cron schedule. It is named after the test unless it has a name.
func Create(t testing.TB, c *client.Client, cron string, task *pb.Task) *pb.Task {
	t.Helper()
	task.Name = cmp.Or(task.Name, t.Name())
	saved, err := c.Tasks.CreateTask(t.Context(), &pb.CreateTaskRequest{Task: client.Cron(cron).Apply(task)})
	if err != nil {
		t.Fatal(err)
	}
	return saved
}

// Update changes the fields of a task that changes sets.
func Update(t testing.TB, c *client.Client, id string, changes *pb.Task) *pb.Task {
	t.Helper()
	task, err := c.Tasks.UpdateTask(t.Context(), &pb.UpdateTaskRequest{Id: id, Task: changes})
	if err != nil {
		t.Fatal(err)
	}
	return task
}

// Task reads a task.
func Task(t testing.TB, c *client.Client, id string) *pb.Task {
	t.Helper()
	task, err := c.Tasks.GetTask(t.Context(), &pb.GetTaskRequest{Id: id})
	if err != nil {
		t.Fatal(err)
	}
	return task
}

// RunNow triggers a task, and returns the run's ID.
func RunNow(t testing.TB, c *client.Client, task string) string {
	t.Helper()
	started, err := c.Tasks.RunTaskNow(t.Context(), &pb.RunTaskNowRequest{Id: task})
	if err != nil {
		t.Fatal(err)
	}
	return started.RunId
}

// RunOnce saves a task that never fires, runs it, and returns the finished run.
func RunOnce(t testing.TB, c *client.Client, task *pb.Task) *pb.Run {
	t.Helper()
	return AwaitRun(t, c, RunNow(t, c, Create(t, c, Distant, task).Id))
}

// AwaitRun returns a run once it has finished, or has one of the statuses.
func AwaitRun(t testing.TB, c *client.Client, id string, statuses ...string) (run *pb.Run) {
	t.Helper()
	Await(t, "run "+id, func() bool {
		var err error
		if run, err = c.Runs.GetRun(t.Context(), &pb.GetRunRequest{Id: id}); err != nil {
			t.Fatal(err)
		}
		return vocab.Finished(run.Status) || slices.Contains(statuses, run.Status)
	})
	if len(statuses) > 0 && !slices.Contains(statuses, run.Status) {
		t.Fatalf("want %v, got run %v", statuses, run)
	}
	return run
}

// Runs returns all of a task's runs that keep accepts, oldest first. A nil keep accepts all.
func Runs(t testing.TB, c *client.Client, task string, keep func(*pb.Run) bool) (runs []*pb.Run) {
	t.Helper()
	req := &pb.ListTaskRunsRequest{TaskId: task, Limit: new(int32(100))}
	for more := true; more; {
		page, err := c.Runs.ListTaskRuns(t.Context(), req)
		if err != nil {
			t.Fatal(err)
		}
		runs = append(runs, page.Items...)
		req.Cursor, more = page.GetNextCursor(), page.NextCursor != nil
	}
	slices.Reverse(runs)
	return slices.DeleteFunc(runs, func(run *pb.Run) bool { return keep != nil && !keep(run) })
}

// AwaitRuns returns a task's runs that keep accepts, once there are at least n.
func AwaitRuns(t testing.TB, c *client.Client, task string, n int, keep func(*pb.Run) bool) (runs []*pb.Run) {
	t.Helper()
	Await(t, "runs of task "+task, func() bool {
		runs = Runs(t, c, task, keep)
		return len(runs) >= n
	})
	return runs
}

// Is accepts the runs whose status or skip reason is state.
func Is(state string) func(*pb.Run) bool {
	return func(run *pb.Run) bool { return run.Status == state || run.GetSkipReason() == state }
}

// Messages returns the first page of a session's transcript.
func Messages(t testing.TB, c *client.Client, session string) []*pb.Message {
	t.Helper()
	page, err := c.Sessions.ListMessages(t.Context(), &pb.ListMessagesRequest{SessionId: session})
	if err != nil {
		t.Fatal(err)
	}
	return page.Messages
}

// AwaitBell returns the caller's notifications, newest first, once there are at least n.
func AwaitBell(t testing.TB, c *client.Client, n int) []*pb.Notification {
	t.Helper()
	return awaitBell(t, c, n, func(*pb.Notification) bool { return true })
}

// AwaitBellFor returns the caller's notifications of one type whose description has some words, once there is one.
// It suits a task that is due each second, whose owner is also told of a slot that a busy machine missed.
func AwaitBellFor(t testing.TB, c *client.Client, notifType, words string) []*pb.Notification {
	t.Helper()
	return awaitBell(t, c, 1, func(n *pb.Notification) bool {
		return n.NotifType == notifType && strings.Contains(n.Description, words)
	})
}

func awaitBell(t testing.TB, c *client.Client, n int, keep func(*pb.Notification) bool) (notifications []*pb.Notification) {
	t.Helper()
	Await(t, "the bell", func() bool {
		// The notifier may be away for a while.
		page, err := c.Notifications.ListNotifications(t.Context(), &pb.ListNotificationsRequest{Limit: new(int32(100))})
		notifications = slices.DeleteFunc(page.GetNotifications(), func(n *pb.Notification) bool { return !keep(n) })
		return err == nil && len(notifications) >= n
	})
	return notifications
}

// WakeDispatcher has the dispatcher look at once for the tasks that a test has made due in SQL.
func WakeDispatcher(t testing.TB, s *System) {
	t.Helper()
	servertest.Exec(t, s.DatabaseURL, "NOTIFY belfry_schedule")
}

// PauseMaintenance keeps Belfry's own tasks from firing in the middle of a test. They can still be run by hand.
// One may have fired just before, so a test that counts runs must count only its own.
func PauseMaintenance(t testing.TB, database string) {
	t.Helper()
	servertest.Exec(t, database, "UPDATE tasks SET pause_reason = 'manual', next_run_at = NULL, due_at = NULL WHERE declared_by = 'host'")
	servertest.Exec(t, database, "DELETE FROM schedule_spans WHERE task_id IN (SELECT id FROM tasks WHERE declared_by = 'host')")
}
