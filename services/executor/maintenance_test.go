package executor_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/fieldmaskpb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/systest"
)

func doChore(t *testing.T, sys *systest.System, name string) string {
	t.Helper()
	return systest.AwaitRun(t, sys.Admin, systest.RunNow(t, sys.Admin, declaredTask(t, sys.Admin, name).Id), vocab.Succeeded).GetSummary()
}

func setSettings(t *testing.T, sys *systest.System, settings *pb.Settings, paths ...string) {
	t.Helper()
	if _, err := sys.Admin.Admin.UpdateSettings(t.Context(), &pb.UpdateSettingsRequest{Settings: settings, UpdateMask: &fieldmaskpb.FieldMask{Paths: paths}}); err != nil {
		t.Fatal(err)
	}
}

func TestMaintenanceIsSeenByOperatorsAndCannotBeRemoved(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{})
	for name, scope := range map[string]string{
		"host:cleanup-job-logs": vocab.ScopeMasterOnly, "host:session-cleanup": vocab.ScopeMasterOnly, "host:expire-records": vocab.ScopeMasterOnly,
		"host:cleanup-workspaces": vocab.ScopeAllNode, "host:refresh-settings": vocab.ScopeAllNode,
	} {
		task := declaredTask(t, sys.Admin, name)
		if task.Scope != scope {
			t.Errorf("%s has the scope %s", name, task.Scope)
		}
		_, err := sys.Admin.Tasks.DeleteTask(t.Context(), &pb.DeleteTaskRequest{Id: task.Id})
		wantRefusal(t, err, codes.FailedPrecondition, "not deleted")
		_, err = sys.Admin.Tasks.UpdateTask(t.Context(), &pb.UpdateTaskRequest{Id: task.Id, Task: &pb.Task{Name: "mine"}})
		wantRefusal(t, err, codes.FailedPrecondition, "only its status")
	}
	_, err := sys.Admin.Plugins.RemovePlugin(t.Context(), &pb.RemovePluginRequest{Name: "host"})
	wantRefusal(t, err, codes.FailedPrecondition, "built into")

	doChore(t, sys, "host:session-cleanup")
	user, _ := sys.User(t, "user")
	theirs, _ := user.Tasks.ListTasks(t.Context(), &pb.ListTasksRequest{})
	tasks, _ := sys.Admin.Tasks.ListTasks(t.Context(), &pb.ListTasksRequest{ExcludeBuiltIn: true})
	runs, err := sys.Admin.Runs.ListRuns(t.Context(), &pb.ListRunsRequest{ExcludeBuiltIn: true})
	if err != nil || len(theirs.Items)+len(tasks.Items)+len(runs.Items) > 0 {
		t.Errorf("maintenance shows in %v, %v or %v (%v)", theirs, tasks, runs, err)
	}
}

func TestRetentionByDaysAndCount(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{Model: steps(modeltest.Response{Text: "Done."})})
	// Each task gets 1,200 runs, a day apart, and one that is old but unfinished.
	history := func(retention *pb.Retention) string {
		id := systest.Create(t, sys.Admin, systest.Distant, &pb.Task{Prompt: new("go"), Retention: retention}).Id
		servertest.Exec(t, sys.DatabaseURL, `
			INSERT INTO runs (id, task_id, revision, owner_id, status, trigger_source, queued_at, finished_at)
			SELECT gen_random_uuid(), t.id, 1, t.owner_id, CASE WHEN n <= 1200 THEN 'SUCCEEDED' ELSE 'AWAITING_APPROVAL' END, 'MANUAL_RUN_NOW',
			       at, CASE WHEN n <= 1200 THEN at END
			FROM tasks t, generate_series(1, 1201) n, LATERAL (SELECT now() - (n - 0.5) * interval '1 day' AS at) a WHERE t.id = $1`, id)
		return id
	}
	want := map[string]int{
		history(nil): 30, history(&pb.Retention{Days: 100}): 100, history(&pb.Retention{Count: 7}): 7,
		history(&pb.Retention{Days: 5, Count: 7}): 5, history(&pb.Retention{}): 1200,
	}
	old := systest.RunOnce(t, sys.Admin, prompt("go"))
	servertest.Exec(t, sys.DatabaseURL, "UPDATE runs SET queued_at = now() - interval '1 year', finished_at = now() - interval '1 year' WHERE id = $1", old.Id)
	setSettings(t, sys, &pb.Settings{Retention: &pb.Retention{Days: 30}})

	if summary := doChore(t, sys, "host:cleanup-job-logs"); summary != "Runs deleted: 4659." {
		t.Errorf("summary = %s", summary)
	}
	for task, finished := range want {
		if runs := systest.Runs(t, sys.Admin, task, nil); len(runs) != finished+1 || runs[0].Status != vocab.AwaitingApproval {
			t.Errorf("%d runs are left, want %d and the unfinished one", len(runs), finished)
		}
	}
	_, err := sys.Admin.Sessions.GetSession(t.Context(), &pb.GetSessionRequest{Id: old.GetSessionId()})
	wantRefusal(t, err, codes.NotFound, "session")
}

func TestExpiry(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{})
	systest.RunOnce(t, sys.Admin, &pb.Task{Prompt: new("fails"), IdempotencyKey: new("old")})
	systest.AwaitBell(t, sys.Admin, 1)
	servertest.Exec(t, sys.DatabaseURL, `
		UPDATE tokens SET expires_at = now() WHERE kind = 'link';
		UPDATE idempotency_keys SET created_at = now() - interval '2 days';
		UPDATE notifications SET created_at = now() - interval '91 days';
		INSERT INTO nodes VALUES ('dead', '{}', 1, 0, now(), now() - interval '2 days')`)
	systest.RunOnce(t, sys.Admin, &pb.Task{Prompt: new("fails"), IdempotencyKey: new("new")})
	systest.AwaitBell(t, sys.Admin, 2)

	if got := doChore(t, sys, "host:session-cleanup"); got != "Sign-ins and tokens deleted: 1." {
		t.Error(got)
	}
	if got := doChore(t, sys, "host:expire-records"); got != "Idempotency keys deleted: 1. Notifications and deliveries: 1. Dead nodes: 1. Changes: 0." {
		t.Error(got)
	}
}

func TestEachNodeTakesItsSettingsAndClearsItsWorkspaces(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{Model: func(req modeltest.Request) modeltest.Response {
		if req.Prompt() == "hang" {
			return modeltest.Response{Hold: req.Ctx.Done()}
		}
		return modeltest.Response{Text: "Done."}
	}})
	exists := func(name string) bool {
		_, err := os.Stat(filepath.Join(sys.DataDir, "workspaces", name))
		return err == nil
	}
	finished := systest.RunOnce(t, sys.Admin, prompt("go")).Id
	running := systest.RunNow(t, sys.Admin, systest.Create(t, sys.Admin, systest.Distant, prompt("hang")).Id)
	systest.Await(t, "the workspace", func() bool { return exists(running) })
	if doChore(t, sys, "host:cleanup-workspaces"); !exists(finished) {
		t.Error("a fresh workspace was deleted")
	}

	setSettings(t, sys, &pb.Settings{ExecutorLogLevel: "debug"}, "executor_log_level", "workspace_retention_hours")
	if doChore(t, sys, "host:cleanup-workspaces"); exists(finished) || !exists(running) {
		t.Errorf("left: finished %t, running %t", exists(finished), exists(running))
	}
	if summary := doChore(t, sys, "host:refresh-settings"); !strings.Contains(summary, "debug") {
		t.Errorf("summary = %s", summary)
	}
}

func TestRetentionKeepsASessionWhoseFollowUpWaits(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{Model: func(req modeltest.Request) modeltest.Response {
		if req.Step() == 1 {
			return calls("write_file", `{"path": "a", "content": "b"}`)
		}
		return calls("finish", `{"outcome": "done", "summary": "Done."}`)
	}})
	c, task := sys.Admin, prompt("go")
	task.ToolPolicy, task.Retention = map[string]string{"write_file": vocab.Ask}, &pb.Retention{Count: 1}
	first := systest.RunOnce(t, c, task)
	followUp := sendMessage(t, c, first.GetSessionId(), "More.")
	systest.AwaitRun(t, c, followUp, vocab.AwaitingApproval)
	systest.AwaitRun(t, c, systest.RunNow(t, c, first.TaskId))
	prune := func() int {
		systest.RunOnce(t, c, &pb.Task{Handler: &pb.Handler{Ref: "host:cleanup-job-logs"}})
		return len(systest.Runs(t, c, first.TaskId, nil))
	}
	if kept := prune(); kept != 2 {
		t.Errorf("%d runs were kept while the follow-up waits", kept)
	}
	cancelRun(t, c, followUp)
	if kept := prune(); kept != 1 {
		t.Errorf("%d runs were kept afterwards", kept)
	}
}

func TestARunsDaysCountFromAFollowUpThatIsOlderThanTheDeploymentKeeps(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{Model: steps(finish("done"), modeltest.Response{Text: "More."})})
	c, task := sys.Admin, prompt("go")
	task.Retention = &pb.Retention{Days: 365}
	first := systest.RunOnce(t, c, task)
	followUp := systest.AwaitRun(t, c, sendMessage(t, c, first.GetSessionId(), "More."))
	for id, age := range map[string]string{first.Id: "400 days", followUp.Id: "200 days"} {
		servertest.Exec(t, sys.DatabaseURL, "UPDATE runs SET queued_at = now() - $2::interval, finished_at = now() - $2::interval WHERE id = $1", id, age)
	}
	for range 2 {
		systest.RunOnce(t, c, &pb.Task{Handler: &pb.Handler{Ref: "host:cleanup-job-logs"}})
	}
	if kept := systest.Runs(t, c, first.TaskId, nil); len(kept) != 1 {
		t.Errorf("kept %v", kept)
	}
}
