package executor_test

import (
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/belfry-scheduler/belfry/pkg/client"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
	"github.com/belfry-scheduler/belfry/services/systest"
)

func TestMain(m *testing.M) { systest.Main(m) }

func prompt(text string) *pb.Task { return &pb.Task{Prompt: &text} }

// steps answers with each response in turn, and then with the last one.
func steps(responses ...modeltest.Response) func(modeltest.Request) modeltest.Response {
	return func(req modeltest.Request) modeltest.Response { return responses[min(req.Step(), len(responses)-1)] }
}

func calls(nameAndInput ...string) (response modeltest.Response) {
	for i := 0; i < len(nameAndInput); i += 2 {
		response.Calls = append(response.Calls, modeltest.Call{Name: nameAndInput[i], Input: nameAndInput[i+1]})
	}
	return response
}

// reportsDone ends an answer that is to need no further question.
const reportsDone = "\nOutcome: done"

// thenEcho makes some calls, and then answers with their results.
func thenEcho(nameAndInput ...string) func(modeltest.Request) modeltest.Response {
	return func(req modeltest.Request) modeltest.Response {
		if req.Step() == 0 {
			return calls(nameAndInput...)
		}
		return modeltest.Response{Text: "Got " + strings.Join(req.ToolResults(), "|") + reportsDone}
	}
}

func cancelRun(t *testing.T, c *client.Client, id string) {
	t.Helper()
	if _, err := c.Runs.CancelRun(t.Context(), &pb.CancelRunRequest{Id: id}); err != nil {
		t.Fatal(err)
	}
}

func ofType(messages []*pb.Message, messageType string) (kept []*pb.Message) {
	for _, m := range messages {
		if m.Type == messageType {
			kept = append(kept, m)
		}
	}
	return kept
}

func wantRefusal(t *testing.T, err error, code codes.Code, text string) {
	t.Helper()
	if status.Code(err) != code || !strings.Contains(err.Error(), text) {
		t.Errorf("want %s with %q, got %v", code, text, err)
	}
}
