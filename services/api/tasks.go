package api

import (
	"context"
	"sync"

	"github.com/google/uuid"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/belfry-scheduler/belfry/examples/recipes"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/listing"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/rpc"
	"github.com/belfry-scheduler/belfry/services/internal/scheduling"
	"github.com/belfry-scheduler/belfry/services/internal/stores"
	"github.com/belfry-scheduler/belfry/services/internal/taskspec"
)

type taskService struct {
	store       *stores.Stores
	defaultZone string
	// baseURL is where others reach the api's HTTP server.
	baseURL string
	// applying holds the users who have an apply under way.
	applying sync.Map
}

func (s *taskService) CreateTask(ctx context.Context, req *pb.CreateTaskRequest) (*pb.Task, error) {
	who := rpc.Caller(ctx)
	settings, err := s.store.Accounts.Settings(ctx)
	if err != nil {
		return nil, err
	}
	spec, err := taskspec.New(req.Task, s.defaultZone)
	if err := fault.First(authorizeNewWork(who), authorizeShell(who, settings, req.Task), err); err != nil {
		return nil, err
	}
	task, err := s.store.Scheduling.CreateTask(ctx, who, spec, scheduling.CreateOptions{
		RunImmediately: req.Task.GetRunImmediately(), IdempotencyKey: req.Task.GetIdempotencyKey(),
	})
	return s.withPingPath(ctx, task, err)
}

func (s *taskService) GetTask(ctx context.Context, req *pb.GetTaskRequest) (*pb.Task, error) {
	return s.store.Listing.GetTask(ctx, rpc.Caller(ctx), rpc.ID(req.Id))
}

func (s *taskService) GetTaskRevision(ctx context.Context, req *pb.GetTaskRevisionRequest) (*pb.Task, error) {
	return s.store.Listing.GetTaskRevision(ctx, rpc.Caller(ctx), rpc.ID(req.Id), req.Revision)
}

func (s *taskService) ListTasks(ctx context.Context, req *pb.ListTasksRequest) (*pb.ListTasksResponse, error) {
	page, pageErr := postgres.NewPageRequest(req.Limit, req.Cursor)
	group, filterErr := checkFilter(req.GroupId, &req.Kind, req.Q)
	if err := fault.First(pageErr, filterErr, fault.OneOf("status", &req.Status, "", vocab.TaskActive, vocab.TaskPaused)); err != nil {
		return nil, err
	}
	items, next, err := s.store.Listing.ListTasks(ctx, rpc.Caller(ctx), listing.TaskFilter{
		GroupID: group, Kind: req.Kind, Status: req.Status, Text: req.Q, ExcludeBuiltIn: req.ExcludeBuiltIn,
	}, page)
	return &pb.ListTasksResponse{Items: items, NextCursor: next}, err
}

func (s *taskService) UpdateTask(ctx context.Context, req *pb.UpdateTaskRequest) (*pb.Task, error) {
	who, id := rpc.Caller(ctx), rpc.ID(req.Id)
	settings, err := s.store.Accounts.Settings(ctx)
	if err != nil {
		return nil, err
	}
	updated, err := s.store.Scheduling.UpdateTask(ctx, who, id, func(saved *pb.Task) (taskspec.Spec, error) {
		task, err := taskspec.Patch(saved, req.Task, req.UpdateMask)
		if err != nil {
			return taskspec.Spec{}, err
		}
		return s.checkEdit(who, settings, saved, task, req.Task.GetExpectedRevision())
	})
	return s.withPingPath(ctx, updated, err)
}

// checkEdit returns what a saved task is to become, if the caller may make it so. An expected revision of 0 is any.
func (s *taskService) checkEdit(who core.Caller, settings *pb.Settings, saved, task *pb.Task, expected int32) (taskspec.Spec, error) {
	spec, err := taskspec.New(task, s.defaultZone)
	same := err == nil && spec.Matches(saved)
	// An edit that would change nothing is let through, so that it can be repeated after a lost answer.
	repeat := same && (spec.Status == "" || spec.Status == saved.Status)
	if expected != 0 && expected != saved.Revision && !repeat {
		return spec, staleRevision(expected, saved)
	}
	if same && spec.Status != vocab.TaskActive && spec.PausedUntil.IsZero() {
		return spec, nil
	} else if same {
		return spec, authorizeStart(who, settings, saved)
	}
	return spec, fault.First(rpc.RequireRole(who, core.Editor), authorizeShell(who, settings, saved), authorizeShell(who, settings, task), err)
}

func (s *taskService) DeleteTask(ctx context.Context, req *pb.DeleteTaskRequest) (*emptypb.Empty, error) {
	id := rpc.ID(req.Id)
	if !req.Force {
		followers, err := s.store.Chains.Followers(ctx, rpc.Caller(ctx), id)
		if err := fault.First(err, fault.InUse("task", followers, 0)); err != nil {
			return nil, err
		}
	}
	return &emptypb.Empty{}, s.store.Scheduling.DeleteTask(ctx, rpc.Caller(ctx), id)
}

func (s *taskService) RunTaskNow(ctx context.Context, req *pb.RunTaskNowRequest) (*pb.RunTaskNowResponse, error) {
	who := rpc.Caller(ctx)
	id, err := s.startable(ctx, who, req.Id, req.Params)
	if err := fault.First(err, authorizeNewWork(who)); err != nil {
		return nil, err
	}
	return runNowResponse(s.store.Scheduling.RunNow(ctx, who, id, core.RunInput{Trigger: vocab.TriggerManual, DryRun: req.DryRun, Params: req.Params}, req.IdempotencyKey))
}

func (*taskService) ListRecipes(context.Context, *pb.ListRecipesRequest) (*pb.ListRecipesResponse, error) {
	items, err := recipes.All()
	return &pb.ListRecipesResponse{Items: items}, err
}

func runNowResponse(runs scheduling.Requested, err error) (*pb.RunTaskNowResponse, error) {
	if err != nil {
		return nil, err
	}
	return &pb.RunTaskNowResponse{RunId: runs.RunIDs[0].String(), RunIds: uuid.UUIDs(runs.RunIDs).Strings(), Status: runs.Status}, nil
}

func (s *taskService) BackfillTask(ctx context.Context, req *pb.BackfillTaskRequest) (*pb.BackfillTaskResponse, error) {
	who := rpc.Caller(ctx)
	id, err := s.startable(ctx, who, req.Id, req.Params)
	from, fromErr := taskspec.Instant("from", req.From)
	to, toErr := taskspec.Instant("to", req.To)
	switch err := fault.First(err, authorizeNewWork(who), fromErr, toErr); {
	case err != nil:
		return nil, err
	case req.From == nil || req.To == nil:
		return nil, fault.Invalid("", "a backfill needs both from and to")
	case !to.After(from):
		return nil, fault.Invalid("to", "must be later than from")
	}
	slots, err := s.store.Scheduling.Backfill(ctx, who, id, from, to, req.Params)
	if err != nil {
		return nil, err
	}
	return &pb.BackfillTaskResponse{Queued: slots.Queued, AlreadyRan: slots.AlreadyRan}, nil
}

func (s *taskService) ResetTaskExecutions(ctx context.Context, req *pb.ResetTaskExecutionsRequest) (*pb.Task, error) {
	who := rpc.Caller(ctx)
	id, err := s.startable(ctx, who, req.Id, nil)
	if err != nil {
		return nil, err
	}
	return s.store.Scheduling.ResetExecutions(ctx, who, id)
}

// startable returns the ID of a task of the caller's, if it is of a kind that they may set going with these params.
func (s *taskService) startable(ctx context.Context, who core.Caller, text string, params core.Params) (uuid.UUID, error) {
	id := rpc.ID(text)
	task, err := s.store.Listing.GetTask(ctx, who, id)
	if err != nil {
		return id, err
	}
	settings, err := s.store.Accounts.Settings(ctx)
	if err != nil {
		return id, err
	}
	return id, fault.First(authorizeStart(who, settings, task), s.store.Ownership.GuardParams(ctx, task, params))
}
