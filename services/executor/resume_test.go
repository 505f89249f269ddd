package executor_test

import (
	"fmt"
	"strings"
	"testing"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/systest"
)

func TestAWorkspaceOutlastsAWaitAndTheAgentHearsWhatDidNot(t *testing.T) {
	t.Parallel()
	const (
		build = "mkdir -p r/refs/heads many; ln -s r/refs near; ln -s /no/where far; echo mine > skills/own; mkfifo pipe; cd many; seq 1100 | xargs touch"
		check = "echo $(ls near) $(readlink far) $(cat skills/own skills/tone.md) $(ls many | wc -l)"
	)
	sys := systest.Start(t, systest.Options{Model: func(req modeltest.Request) modeltest.Response {
		if results := req.ToolResults(); len(results) > 0 {
			return modeltest.Response{Text: fmt.Sprint(strings.TrimSpace(results[len(results)-1]), " told=", strings.Contains(req.LastText(), ": pipe."))}
		}
		return calls("shell", fmt.Sprintf(`{"command":%q}`, build), "write_file", `{"path":"a","content":""}`, "shell", fmt.Sprintf(`{"command":%q}`, check))
	}})
	if _, err := sys.Admin.Skills.SetSkill(t.Context(), &pb.SetSkillRequest{Name: "tone", Content: "brief"}); err != nil {
		t.Fatal(err)
	}
	approval := startAsking(t, sys.Admin, &pb.Task{Prompt: new("go"), ToolPolicy: map[string]string{vocab.ToolWriteFile: vocab.Ask}})
	approveOnce(t, sys.Admin, approval)
	if run := systest.AwaitRun(t, sys.Admin, approval.RunId); run.GetSummary() != "heads /no/where mine brief 1100 told=true" || !strings.Contains(run.Result.GetText(), ": pipe.") {
		t.Errorf("run = %v", run)
	}
}

func TestADenyAddedDuringAWaitWins(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{Model: thenEcho("shell", `{"command":"echo ran"}`)})
	approval := startAsking(t, sys.Admin, asking())
	systest.Update(t, sys.Admin, approval.GetTaskId(), &pb.Task{ToolPolicy: map[string]string{vocab.ToolShell: vocab.Deny}})
	approveOnce(t, sys.Admin, approval)
	if run := systest.AwaitRun(t, sys.Admin, approval.RunId); run.GetErrorClass() != vocab.ClassBlocked || strings.Contains(run.GetSummary(), "ran") {
		t.Errorf("run = %v", run)
	}
}

func TestTheTimeLimitSpansAllPartsOfARun(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{Model: thenEcho("shell", `{"command":"sleep 600"}`)})
	approval := startAsking(t, sys.Admin, asking())
	servertest.Exec(t, sys.DatabaseURL, "UPDATE runs SET worked = interval '3599 seconds' WHERE id = $1", approval.RunId)
	approveOnce(t, sys.Admin, approval)
	if run := systest.AwaitRun(t, sys.Admin, approval.RunId); run.GetErrorClass() != vocab.ClassTimeout {
		t.Errorf("run = %v", run)
	}
}
