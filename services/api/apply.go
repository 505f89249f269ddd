package api

import (
	"cmp"
	"errors"
	"io"

	"google.golang.org/protobuf/proto"

	"github.com/google/uuid"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/rpc"
	"github.com/belfry-scheduler/belfry/services/internal/scheduling"
	"github.com/belfry-scheduler/belfry/services/internal/taskspec"
)

// These leave room for the largest task file, with its defaults filled in and as many tasks pruned.
const (
	maxApplyChanges = 500_000
	maxApplyBytes   = 256 << 20
)

func (s *taskService) ApplyTasks(stream pb.TaskService_ApplyTasksServer) error {
	ctx := stream.Context()
	who := rpc.Caller(ctx)
	if _, busy := s.applying.LoadOrStore(who.ID, true); busy {
		return fault.Conflict("your last apply is still under way: try again when it is done")
	}
	defer s.applying.Delete(who.ID)
	req, err := receiveChanges(stream)
	if err != nil {
		return err
	}
	settings, err := s.store.Accounts.Settings(ctx)
	if err != nil {
		return err
	}
	changes := make([]scheduling.Change, len(req.Changes))
	for i, change := range req.Changes {
		if changes[i], err = s.change(who, settings, change); err != nil {
			return fault.InItem("changes", i, err)
		}
	}
	results, err := s.store.Scheduling.ApplyTasks(ctx, who, changes, req.DryRun)
	if err != nil {
		return err
	}
	for i, result := range results {
		if !req.DryRun && req.Changes[i].Task.GetMonitor() != nil {
			if result.PingPath, result.PingUrl, err = s.issuePingPath(ctx, result.Id, false); err != nil {
				return err
			}
		}
	}
	return stream.SendAndClose(&pb.ApplyTasksResponse{Results: results})
}

func receiveChanges(stream pb.TaskService_ApplyTasksServer) (*pb.ApplyTasksRequest, error) {
	whole := &pb.ApplyTasksRequest{}
	for size := 0; ; {
		part, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return whole, nil
		} else if err != nil {
			return nil, err
		}
		whole.Changes, whole.DryRun = append(whole.Changes, part.Changes...), whole.DryRun || part.DryRun
		if size += proto.Size(part); size > maxApplyBytes || len(whole.Changes) > maxApplyChanges {
			return nil, fault.Invalid("changes", "must be at most %d, of %d MiB in all", maxApplyChanges, maxApplyBytes>>20)
		}
	}
}

func (s *taskService) change(who core.Caller, settings *pb.Settings, req *pb.TaskChange) (change scheduling.Change, err error) {
	switch {
	case req.Id != "" && req.NewId != "":
		err = fault.Invalid("new_id", "is for a task that is created, and goes with no id")
	case req.Id != "":
		change.ID = rpc.ID(req.Id)
	case req.Task == nil:
		err = fault.Invalid("", "a change needs a task, an id or both")
	default:
		if change.NewID, err = uuid.Parse(cmp.Or(req.NewId, uuid.Nil.String())); err != nil {
			err = fault.Invalid("new_id", "must be a UUID")
		}
		err = fault.First(err, authorizeNewWork(who))
	}
	if change.Group = req.Group; change.Group != "" {
		err = fault.First(err, fault.Name("group", &change.Group))
	}
	if req.Task.GetRunImmediately() {
		err = fault.First(err, fault.Invalid("run_immediately", "works only when creating one task: use run-now"))
	}
	if req.Task != nil {
		change.Define = func(saved *pb.Task) (taskspec.Spec, error) {
			spec, err := taskspec.New(req.Task, s.defaultZone)
			if expected := req.Task.GetExpectedRevision(); saved != nil && expected != 0 && expected != saved.Revision {
				return spec, staleRevision(expected, saved)
			}
			return spec, fault.First(authorizeShell(who, settings, saved), authorizeShell(who, settings, req.Task), err)
		}
	}
	return change, err
}

func staleRevision(expected int32, saved *pb.Task) error {
	return fault.Stale("expected_revision", "is %d, but the task has been changed since, and is at revision %d", expected, saved.Revision)
}
