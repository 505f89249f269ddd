// Package taskspec checks what people write in a task, and fills in the defaults.
package taskspec

import (
	"cmp"
	"time"

	"github.com/google/uuid"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
)

const (
	maxDescriptionBytes = 10_000

	// firstUnsavedField is where the numbers of a Task's input-only and output-only fields start.
	firstUnsavedField = 90
)

// A Spec is a task that is fit to save.
type Spec struct {
	// Task has only what belongs in a revision: no status, group or output.
	Task    *pb.Task
	Kind    string
	Rules   policy.Rules
	GroupID *uuid.UUID
	// Status is what the caller asked for. Empty leaves it as it is.
	Status string
	// PausedUntil, with the status PAUSED, is when the pause ends. Zero is never.
	PausedUntil time.Time

	dialectNamed bool
}

// Saved reports whether a field of a Task is one that people set and Belfry keeps.
func Saved(field protoreflect.FieldDescriptor) bool { return field.Number() < firstUnsavedField }

// ClearUnsaved clears every field that is not [Saved].
func ClearUnsaved(task *pb.Task) {
	fields := task.ProtoReflect()
	fields.Range(func(field protoreflect.FieldDescriptor, _ protoreflect.Value) bool {
		if !Saved(field) {
			fields.Clear(field)
		}
		return true
	})
}

// New checks a task. It leaves its argument alone.
func New(input *pb.Task, defaultZone string) (Spec, error) {
	if input == nil {
		return Spec{}, fault.Invalid("task", "is required")
	}
	task := proto.CloneOf(input)
	spec := Spec{Task: task, Status: task.Status}
	if task.GetGroupId() != "" {
		id, err := uuid.Parse(task.GetGroupId())
		if err != nil {
			return Spec{}, fault.Invalid("group_id", "no such group")
		}
		spec.GroupID = &id
	}
	task.Status, task.GroupId = "", nil
	ClearUnsaved(task)

	task.Timezone = cmp.Or(task.Timezone, defaultZone)
	err := fault.First(
		fault.Name("name", &task.Name),
		checkKey(task),
		fault.MaxBytes("description", task.GetDescription(), maxDescriptionBytes),
		fault.OneOf("status", &spec.Status, "", vocab.TaskActive, vocab.TaskPaused),
		spec.checkWork(),
		spec.checkAgent(),
		spec.checkAfter(),
		spec.checkSchedule(),
		spec.checkParams(),
		spec.checkPolicies(),
		spec.checkTimeOff(),
		spec.checkMonitor(),
		spec.checkInputs(),
		spec.checkTrigger(),
	)
	return spec, err
}

func checkKey(task *pb.Task) error {
	if task.GetKey() == "" {
		task.Key = nil
		return nil
	}
	return fault.Name("key", task.Key)
}

// Matches reports whether saving the spec would change nothing in a saved task, its status aside.
func (s Spec) Matches(saved *pb.Task) bool {
	s = s.Continuing(saved, saved.CronExpression)
	before, err := New(saved, saved.Timezone)
	return err == nil && proto.Equal(before.Task, s.Task) && *cmp.Or(before.GroupID, &uuid.Nil) == *cmp.Or(s.GroupID, &uuid.Nil)
}

func seconds(n int32) time.Duration { return time.Duration(n) * time.Second }
