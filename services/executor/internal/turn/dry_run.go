package turn

import (
	"cmp"
	"regexp"
	"strings"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/sessions"
)

const (
	// withheldMark opens the note that records a withheld call. The transcript holds the list, so that it survives a wait for approval.
	withheldMark = "Withheld, because this is a dry run: "

	// withheldAnswer is what an agent is told in place of such a call's result.
	withheldAnswer = "This is a dry run, so Belfry recorded this call and did not make it. Go on as if it had succeeded, and do not try another way."
)

// harmless matches the targets that change nothing outside the workspace. A dry run withholds all others, and so any new tool.
var harmless = regexp.MustCompile(`^(read_file|write_file|search|web_search|web:.*|app:[^:]+:(GET|HEAD)|agent:[^:]+:(fetch|search|think))$`)

// withholds reports whether a call must not be made, because the run is dry.
func (t *Turn) withholds(call core.ApprovalRequest) bool {
	// In a dry run the sandbox has no network, so a command stays inside.
	confined := call.Target == vocab.ToolShell && t.Sandbox != nil
	return t.Input.DryRun && !confined && !call.ReadOnly && !harmless.MatchString(call.Target)
}

// Withhold records something that a dry run would have done.
func (t *Turn) Withhold(call core.ApprovalRequest) error {
	return t.Record(sessions.Entry{Message: &pb.Message{
		Role: vocab.FromSystem, Type: vocab.MessageNote, Content: withheldMark + call.Target,
		// A call is read back only if it has an ID.
		ToolCall: &pb.ToolCall{Id: cmp.Or(call.CallID, call.Target), Name: call.Tool, Input: call.Input},
	}})
}

// listWithheld adds to the outcome of a dry run all that it would have done.
func (t *Turn) listWithheld(outcome core.Outcome) core.Outcome {
	for _, e := range t.Entries() {
		if target, withheld := strings.CutPrefix(e.Content, withheldMark); withheld && e.Type == vocab.MessageNote {
			if outcome.Result == nil {
				outcome.Result = &pb.Result{}
			}
			outcome.Result.WithheldCalls = append(outcome.Result.WithheldCalls, &pb.WithheldCall{Tool: e.ToolCall.GetName(), Target: target, Input: e.ToolCall.GetInput()})
		}
	}
	return outcome
}
