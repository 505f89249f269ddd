package taskspec

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/google/uuid"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/schedule"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
)

const maxAfter = 50

var notInInputName = regexp.MustCompile(`[^a-z0-9_]+`)

// checkAfter comes before checkSchedule, since a step needs no schedule. Whether the links make a chain is checked by package chains.
func (s *Spec) checkAfter() error {
	task := s.Task
	if len(task.After) > maxAfter {
		return fault.Invalid("after", "must have at most %d entries, not %d", maxAfter, len(task.After))
	}
	if len(task.After) > 0 && task.EditorMode == "" && task.EditorPayload == nil {
		task.EditorMode = schedule.ModeManual
	}
	taken := takenFolders(task)
	for i, after := range task.After {
		field := fmt.Sprintf("after.%d", i)
		id, err := uuid.Parse(after.TaskId)
		if err != nil {
			return fault.Invalid(field+".task_id", "you have no task %.80q", after.TaskId)
		}
		after.TaskId = id.String()
		switch name := strings.ToLower(after.Name); {
		case slices.ContainsFunc(task.After[:i], func(other *pb.After) bool { return other.TaskId == after.TaskId }):
			return fault.Invalid(field+".task_id", "names the same task as an earlier entry")
		case name == "":
		case !inputName.MatchString(name):
			return fault.Invalid(field+".name", "must be 1 to 64 letters, digits, _ and -, and start with a letter or a digit, not %.80q", after.Name)
		case taken[name]:
			return fault.Invalid(field+".name", "must differ from the names of the task's inputs and other entries, and %q is taken", after.Name)
		default:
			taken[name] = true
		}
		if err := fault.OneOf(field+".on", &after.On, vocab.OnSuccess, vocab.OnSuccess, vocab.OnFailure, vocab.OnAlways); err != nil {
			return err
		}
	}
	return nil
}

func takenFolders(task *pb.Task) map[string]bool {
	taken := map[string]bool{core.TriggerInput: true}
	for _, in := range task.Inputs {
		taken[strings.ToLower(in.Name)] = true
	}
	return taken
}

// AfterFolders returns the folder of inputs/ for each entry of a task's after. One that names none gets one from the name of its task, which names has by ID.
func AfterFolders(task *pb.Task, names map[string]string) []string {
	taken := takenFolders(task)
	for _, after := range task.After {
		taken[strings.ToLower(after.Name)] = true
	}
	folders := make([]string, len(task.After))
	for i, after := range task.After {
		if folders[i] = after.Name; after.Name != "" {
			continue
		}
		base := cmp.Or(strings.Trim(fmt.Sprintf("%.60s", notInInputName.ReplaceAllString(strings.ToLower(names[after.TaskId]), "-")), "-"), "step")
		folders[i] = base
		for n := 2; taken[folders[i]]; n++ {
			folders[i] = fmt.Sprintf("%s-%d", base, n)
		}
		taken[folders[i]] = true
	}
	return folders
}
