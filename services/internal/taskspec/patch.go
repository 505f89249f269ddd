package taskspec

import (
	"cmp"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/fieldmaskpb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/schedule"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/patch"
)

// Patch returns a saved task with changes applied, ready for New. Its status is
// empty unless the changes name it. A value that only followed from a changed
// field goes back to its default.
func Patch(saved, changes *pb.Task, mask *fieldmaskpb.FieldMask) (*pb.Task, error) {
	paths := patch.Paths(changes, mask)
	named := map[string]bool{}
	for _, path := range paths {
		top, _, _ := strings.Cut(path, ".")
		named[top] = true
	}
	if named["editor_mode"] && strings.EqualFold(changes.GetEditorMode(), schedule.ModeManual) {
		named["editor_payload"] = true // It has none.
	}
	if named["editor_mode"] != named["editor_payload"] {
		return nil, fault.Invalid("", "editor_mode and editor_payload change together: give both")
	}
	if named["run_immediately"] && changes.GetRunImmediately() {
		return nil, fault.Invalid("run_immediately", "works only when creating a task: use run-now")
	}

	if named["cron_expression"] && !named["editor_payload"] && changes.GetCronExpression() != saved.CronExpression {
		return nil, fault.Invalid("cron_expression", "is only shown: change the schedule with editor_mode and editor_payload")
	}

	task := proto.CloneOf(saved)
	task.Status, task.PausedUntil = "", nil
	if named["editor_payload"] {
		task.EditorPayload = nil
		if impliedDialect(saved) == saved.Dialect {
			task.Dialect = ""
		}
	}
	if changesKind(saved, changes, named) {
		task.Prompt, task.Shell, task.Handler, task.Monitor = nil, nil, nil, nil
		outdated := agentFields(task)
		if changes.GetMonitor() != nil {
			outdated, task.Scope = append(outdated, setExecutorFields(task)...), ""
		}
		for _, field := range outdated {
			task.ProtoReflect().Clear(field)
		}
		if saved.TimeoutSeconds == defaultTimeout(saved) {
			task.TimeoutSeconds = 0
		}
	}
	if named["concurrency"] && !strings.EqualFold(changes.GetConcurrency(), vocab.Parallel) {
		task.MaxConcurrency = nil
	}
	if named["max_concurrency"] && changes.GetMaxConcurrency() > 1 {
		task.Concurrency = ""
	}
	err := patch.Apply(task, changes, paths)
	task.Dialect = cmp.Or(task.Dialect, impliedDialect(task))
	// A task that was read and sent back does not ask for the status that it shows:
	// that would turn an automatic pause into a person's.
	if named["id"] && named["created_at"] && task.Status == saved.Status {
		task.Status = ""
	}
	switch unchanged := proto.Equal(task.PausedUntil, saved.PausedUntil); {
	case task.Status == vocab.TaskActive && unchanged:
		task.PausedUntil = nil
	case task.Status == "" && named["paused_until"] && !unchanged:
		// A task whose paused_until is cleared stays paused.
		task.Status = vocab.TaskPaused
	}
	return task, err
}

func impliedDialect(task *pb.Task) string {
	_, dialect, _ := Compile(task, time.Time{})
	return string(dialect)
}

func changesKind(saved, changes *pb.Task, named map[string]bool) bool {
	return named["prompt"] && changes.GetPrompt() != "" && saved.Prompt == nil ||
		named["shell"] && changes.GetShell() != nil && saved.Shell == nil ||
		named["handler"] && changes.GetHandler() != nil && saved.Handler == nil ||
		named["monitor"] && changes.GetMonitor() != nil && saved.Monitor == nil
}
