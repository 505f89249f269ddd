package changes

import (
	"cmp"
	"context"

	"github.com/google/uuid"
	"google.golang.org/protobuf/proto"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
)

// A Task is a task's row with its definition. The zero value is a task that does not exist yet.
type Task struct {
	dbgen.Task
	Name string
	Spec *pb.Task
}

// RecordTask writes how a task has changed, if it has. An empty verb is told from the difference.
func RecordTask(ctx context.Context, q *dbgen.Queries, verb string, before, after Task) error {
	change := Change{
		Kind: vocab.OfTask, Verb: cmp.Or(verb, taskVerb(before, after)),
		ID: after.ID.String(), Name: after.Name, Task: after.ID, Readers: Readers{after.OwnerID},
	}
	revised := before.Revision != after.Revision
	if revised {
		change.revision = after.Revision
	}
	// What a new task says is in its first revision.
	if before.Revision > 0 {
		change.Before, change.After = before.message(revised), after.message(revised)
	}
	return Record(ctx, q, change)
}

func taskVerb(before, after Task) string {
	switch {
	case before.Revision == 0:
		return vocab.WasCreated
	case after.DeletedAt != nil:
		return vocab.WasDeleted
	case before.Revision != after.Revision:
		return vocab.WasUpdated
	case before.PauseReason == nil && after.PauseReason != nil:
		return vocab.WasPaused
	case before.PauseReason != nil && after.PauseReason == nil:
		return vocab.WasResumed
	}
	return vocab.WasUpdated
}

// message returns the task's state, and its definition too if that is wanted.
func (t Task) message(defined bool) *pb.Task {
	task := &pb.Task{}
	if defined {
		task = proto.CloneOf(t.Spec)
	}
	task.GroupId, task.ExecutionCount = postgres.IDText(t.GroupID), t.ExecutionCount
	task.Status, task.PauseReason, task.PausedUntil = vocab.TaskActive, t.PauseReason, postgres.Timestamp(t.PausedUntil)
	if t.PauseReason != nil {
		task.Status = vocab.TaskPaused
	}
	return task
}

// RecordPauses writes, in one statement, that Belfry has just paused these tasks.
func RecordPauses(ctx context.Context, q *dbgen.Queries, tasks []uuid.UUID) error {
	if len(tasks) == 0 {
		return nil
	}
	return q.InsertPauses(ctx, postgres.Map(tasks, func(uuid.UUID) uuid.UUID { return postgres.NewID() }), tasks)
}

// About returns a change to something that a task has one of, such as its trigger URL.
func About(task Task, kind, verb string) Change {
	return Change{Kind: kind, Verb: verb, ID: task.ID.String(), Name: task.Name, Task: task.ID, Readers: Readers{task.OwnerID}}
}
