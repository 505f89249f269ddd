package record

import (
	"context"
	"errors"
	"fmt"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
)

// TaskHistory is `belfry task history`.
type TaskHistory struct {
	console.TaskArg
	console.Paging
}

// Run carries out the command.
func (c *TaskHistory) Run(ctx context.Context, r *console.Remote) error {
	id, err := anyTaskID(ctx, r, c.Task)
	if err != nil {
		return err
	}
	t := console.Table[*pb.TaskRevision]{
		Entry: func(p *console.Page, revision *pb.TaskRevision) {
			title := fmt.Sprintf("Revision %d, %s", revision.Revision, console.LocalTime(revision.At))
			if revision.Action == vocab.OfTask+"."+vocab.WasRolledBack {
				title += ", rolled back"
			}
			if revision.ActorName != "" {
				title += ", by " + revision.ActorName
			}
			addEntry(p, title, revision.Fields, revision.MoreFields)
		},
		Empty: "There are no earlier revisions.",
	}
	return console.PrintList(ctx, r, c.Paging, t, r.Changes.ListTaskRevisions, &pb.ListTaskRevisionsRequest{Id: id}, (*pb.ListTaskRevisionsResponse).GetItems)
}

// anyTaskID returns the ID of the task that has a name or an ID, or else of the one of that name which was deleted last.
func anyTaskID(ctx context.Context, r *console.Remote, ref string) (string, error) {
	id, err := r.TaskID(ctx, ref)
	if _, unknown := errors.AsType[console.UnknownNameError](err); unknown {
		if deleted, deletedErr := DeletedTaskID(ctx, r, ref); deletedErr == nil {
			return deleted, nil
		}
	}
	return id, err
}

// DeletedTaskID returns ref if it is an ID, and else the ID of the task of that name which was deleted last.
func DeletedTaskID(ctx context.Context, r *console.Remote, ref string) (string, error) {
	if console.IsID(ref) {
		return ref, nil
	}
	for change, err := range r.AllChanges(ctx, &pb.ListChangesRequest{Action: vocab.OfTask + "." + vocab.WasDeleted, Subject: ref}) {
		if err != nil || change.SubjectName == ref {
			return change.GetTaskId(), err
		}
	}
	return "", fmt.Errorf("no deleted task is named %q: see `belfry change list --action task.deleted`", ref)
}
