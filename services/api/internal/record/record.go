// Package record serves the record of who changed what.
package record

import (
	"context"
	"slices"
	"strings"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/changes"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/rpc"
	"github.com/belfry-scheduler/belfry/services/internal/taskspec"
)

// maxFilterBytes is room for the longest name.
const maxFilterBytes = 800

// A Service is the API's ChangeService.
type Service struct{ store *changes.Store }

// New returns the service on a store.
func New(store *changes.Store) *Service { return &Service{store: store} }

// ListChanges returns a page of the changes that the caller may see.
func (s *Service) ListChanges(ctx context.Context, req *pb.ListChangesRequest) (*pb.ListChangesResponse, error) {
	page, pageErr := postgres.NewPageRequest(req.Limit, req.Cursor)
	filter, filterErr := filterOf(req)
	if err := fault.First(pageErr, filterErr); err != nil {
		return nil, err
	}
	items, next, err := s.store.List(ctx, rpc.Caller(ctx), filter, page)
	return &pb.ListChangesResponse{Items: items, NextCursor: next}, err
}

func filterOf(req *pb.ListChangesRequest) (filter changes.Filter, err error) {
	filter.Actor, filter.Subject = req.Actor, req.Subject
	filter.Kind, filter.Verb, _ = strings.Cut(strings.ToLower(req.Action), ".")
	switch {
	case req.Action != "" && !slices.Contains(vocab.ChangeKinds, filter.Kind):
		return filter, fault.Invalid("action", "must start with one of %s", strings.Join(vocab.ChangeKinds, ", "))
	case filter.Verb != "" && !slices.Contains(vocab.ChangeVerbs, filter.Verb):
		return filter, fault.Invalid("action", "must have, after its dot, one of %s", strings.Join(vocab.ChangeVerbs, ", "))
	}
	if filter.Task, err = rpc.FilterID("task_id", req.TaskId); err != nil {
		return filter, err
	}
	filter.Since, err = taskspec.Instant("since", req.Since)
	return filter, fault.First(err, fault.MaxBytes("actor", req.Actor, maxFilterBytes), fault.MaxBytes("subject", req.Subject, maxFilterBytes))
}

// ListTaskRevisions returns a page of a task's revisions.
func (s *Service) ListTaskRevisions(ctx context.Context, req *pb.ListTaskRevisionsRequest) (*pb.ListTaskRevisionsResponse, error) {
	page, err := postgres.NewPageRequest(req.Limit, req.Cursor)
	if err != nil {
		return nil, err
	}
	items, next, err := s.store.Revisions(ctx, rpc.Caller(ctx), rpc.ID(req.Id), page)
	return &pb.ListTaskRevisionsResponse{Items: items, NextCursor: next}, err
}
