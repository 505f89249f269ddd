package executor_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	"github.com/belfry-scheduler/belfry/pkg/client"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
	"github.com/belfry-scheduler/belfry/services/systest"
)

// chatty runs a message that starts with $, and otherwise does as it says or repeats it.
func chatty(req modeltest.Request) modeltest.Response {
	last := req.Messages[len(req.Messages)-1]
	command, isCommand := strings.CutPrefix(last.Text, "$ ")
	switch {
	case last.Role == "user" && isCommand:
		return calls("shell", fmt.Sprintf(`{"command":%q}`, command))
	case last.Text == "hang":
		return modeltest.Response{Hold: req.Ctx.Done()}
	case last.Text == "fail":
		return modeltest.Response{Status: http.StatusBadRequest, Text: "out of order"}
	}
	return modeltest.Response{Text: fmt.Sprintf("%d: %s", len(req.Messages), last.Text) + reportsDone}
}

func sendMessage(t *testing.T, c *client.Client, session, content string) string {
	t.Helper()
	sent, err := c.Sessions.SendMessage(t.Context(), &pb.SendMessageRequest{SessionId: session, Content: content})
	if err != nil {
		t.Fatal(err)
	}
	return sent.RunId
}

func TestAFollowUpGoesOnFromARunAndLeavesItAlone(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{Model: chatty, Vendor: "anthropic"})
	c, _ := sys.User(t, "user")
	run := systest.RunOnce(t, c, prompt("$ echo kept > file"))
	session := run.GetSessionId()
	if turn := systest.AwaitRun(t, c, sendMessage(t, c, session, "$ cat file")); turn.GetSummary() != "7: kept" {
		t.Errorf("turn = %v", turn)
	}

	hanging := sendMessage(t, c, session, "hang")
	_, err := c.Sessions.SendMessage(t.Context(), &pb.SendMessageRequest{SessionId: session, Content: "hello?"})
	wantRefusal(t, err, codes.FailedPrecondition, "under way")
	next := systest.AwaitRun(t, c, systest.RunNow(t, c, run.TaskId), vocab.Succeeded)
	cancelRun(t, c, hanging)
	systest.AwaitRun(t, c, hanging, vocab.Cancelled)
	systest.AwaitRun(t, c, sendMessage(t, c, session, "$ true"), vocab.Succeeded)

	systest.Update(t, c, run.TaskId, &pb.Task{ToolPolicy: map[string]string{"shell": vocab.Ask}})
	if approval := awaitAsk(t, c, sendMessage(t, c, session, "$ true")); approval.GetTaskId() != run.TaskId {
		t.Errorf("approval = %v", approval)
	}
	runs, _ := c.Runs.ListRuns(t.Context(), &pb.ListRunsRequest{})
	tasks, _ := c.Tasks.ListTasks(t.Context(), &pb.ListTasksRequest{})
	if len(runs.Items) != 2 || !proto.Equal(runs.Items[1], run) || len(tasks.Items) != 1 || tasks.Items[0].LastRun.Id != next.Id {
		t.Errorf("runs = %v\ntasks = %v", runs, tasks)
	}
}

func TestADeletedTaskApprovesNothingForAFollowUp(t *testing.T) {
	t.Parallel()
	app := startSite(t)
	sys := systest.Start(t, systest.Options{Model: func(req modeltest.Request) modeltest.Response {
		if req.Messages[len(req.Messages)-1].Role == "user" {
			return calls("app_crm", `{"method":"POST","path":"/notes"}`)
		}
		return finish("done")
	}})
	crm := register(t, sys.Admin, &pb.Integration{Kind: "app", Name: "crm", Url: app.URL})
	for how, task := range map[string]*pb.Task{
		"pre-approval": {Prompt: new("go"), PreApprovedAppIds: []string{crm}},
		"policy":       {Prompt: new("go"), ToolPolicy: map[string]string{"app:crm": vocab.Always}},
	} {
		run := systest.RunOnce(t, sys.Admin, task)
		if _, err := sys.Admin.Tasks.DeleteTask(t.Context(), &pb.DeleteTaskRequest{Id: run.TaskId}); err != nil {
			t.Fatal(err)
		}
		awaitAsk(t, sys.Admin, sendMessage(t, sys.Admin, run.GetSessionId(), "again"))
		if got := app.take(); got != "POST /notes" {
			t.Errorf("%s: requests = %s, want the run's alone", how, got)
		}
	}
}

func TestAnInteractiveSession(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{Model: chatty})
	c := sys.Admin
	session, err := c.Sessions.CreateSession(t.Context(), &pb.CreateSessionRequest{Content: "$ echo hi", ToolPolicy: map[string]string{"shell": vocab.Ask}})
	if err != nil || session.Origin != vocab.OriginInteractive || session.Name != "$ echo hi" {
		t.Fatalf("session = %v, %v", session, err)
	}
	approval := awaitAsk(t, c, session.GetTurnRunId())
	if bell := systest.AwaitBell(t, c, 1)[0]; approval.TaskId != nil || bell.AdditionalData["task_id"] != "" || bell.AdditionalData["session_id"] != session.Id {
		t.Errorf("approval = %v, bell = %v", approval, bell)
	}
	_, err = c.Sessions.DeleteSession(t.Context(), &pb.DeleteSessionRequest{Id: session.Id})
	wantRefusal(t, err, codes.FailedPrecondition, "under way")
	cancelRun(t, c, approval.RunId)

	// The call that was left waiting must neither run now nor make the conversation one that the model refuses.
	if turn := systest.AwaitRun(t, c, sendMessage(t, c, session.Id, "never mind")); turn.GetSummary() != "4: never mind" {
		t.Errorf("turn = %v", turn)
	}
	systest.AwaitRun(t, c, sendMessage(t, c, session.Id, "fail"), vocab.Failed)
	messages := systest.Messages(t, c, session.Id)
	if last := messages[len(messages)-1]; !last.IsError || !strings.Contains(last.Content, "out of order") || len(ofType(messages, vocab.MessageToolResult)) > 0 {
		t.Errorf("transcript = %v", messages)
	}

	if _, err := c.Sessions.DeleteSession(t.Context(), &pb.DeleteSessionRequest{Id: session.Id}); err != nil {
		t.Fatal(err)
	}
	if list, err := c.Sessions.ListSessions(t.Context(), &pb.ListSessionsRequest{}); err != nil || len(list.Items) > 0 {
		t.Errorf("sessions = %v, %v", list, err)
	}
}
