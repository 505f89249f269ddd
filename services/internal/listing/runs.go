package listing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/sqlc-dev/pqtype"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
)

// A RunFilter narrows a list of runs. Zero fields match everything.
type RunFilter struct {
	TaskID, GroupID, RootRunID  *uuid.UUID
	Status, Trigger, Kind, Text string
	ExcludeBuiltIn              bool
	Since                       time.Time
}

// GetRun returns one of the caller's runs, with the attempts before and after it and its hosts.
func (s *Store) GetRun(ctx context.Context, who core.Caller, id uuid.UUID) (*pb.Run, error) {
	run, err := GetRun(ctx, s.db.Queries, who, id)
	if err == nil && run.Attempt > 1 {
		run.RetryOfRunId, err = otherAttempt(ctx, s.db.Queries, id, -1)
	}
	if err == nil && run.Status == vocab.Failed {
		run.RetryRunId, err = otherAttempt(ctx, s.db.Queries, id, 1)
	}
	if err == nil && run.SessionId != nil {
		err = addHosts(ctx, s.db.Queries, id, run)
	}
	return run, err
}

func addHosts(ctx context.Context, q *dbgen.Queries, id uuid.UUID, run *pb.Run) error {
	rows, err := q.RunHosts(ctx, id)
	for _, row := range rows {
		if row.Reached {
			run.HostsReached = append(run.HostsReached, row.Host)
		} else {
			run.HostsRefused = append(run.HostsRefused, row.Host)
		}
	}
	return err
}

func otherAttempt(ctx context.Context, q *dbgen.Queries, run uuid.UUID, step int32) (*string, error) {
	id, err := q.GetOtherAttempt(ctx, run, step)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil
	}
	return postgres.IDText(&id), err
}

// GetRun returns one of the caller's runs.
func GetRun(ctx context.Context, q *dbgen.Queries, who core.Caller, id uuid.UUID) (*pb.Run, error) {
	row, err := q.GetRun(ctx, id, who.Owners())
	if err != nil {
		return nil, postgres.Found("run", err)
	}
	return RunMessage(row.Run, row.TaskName, row.Kind)
}

// ListRuns returns a page of the caller's runs. A task in the filter must be the caller's, but may be deleted.
func (s *Store) ListRuns(ctx context.Context, who core.Caller, filter RunFilter, page postgres.PageRequest) ([]*pb.Run, *string, error) {
	if filter.TaskID != nil {
		if owns, err := s.db.Queries.OwnsTask(ctx, *filter.TaskID, who.Owners()); err != nil {
			return nil, nil, err
		} else if !owns {
			return nil, nil, fault.NotFound("task")
		}
	}
	rows, err := postgres.PerOwner(who, func(owner uuid.UUID) ([]dbgen.ListRunsRow, error) {
		return s.db.Queries.ListRuns(ctx, dbgen.ListRunsParams{
			OwnerID: owner, Before: page.At, BeforeID: page.ID, PageSize: page.Fetch(), TaskID: filter.TaskID,
			GroupID: filter.GroupID, Status: filter.Status, TriggerSource: filter.Trigger, Kind: filter.Kind, Words: postgres.SearchPatterns(filter.Text),
			ExcludeBuiltIn: filter.ExcludeBuiltIn, RootRunID: filter.RootRunID, Since: filter.Since,
		})
	})
	if err != nil {
		return nil, nil, err
	}
	rows, next := postgres.CutBySize(page, rows,
		func(r dbgen.ListRunsRow) (time.Time, uuid.UUID) { return r.Run.QueuedAt, r.Run.ID },
		func(r dbgen.ListRunsRow) int { return len(r.Run.Result.RawMessage) })
	var items []*pb.Run
	for _, row := range rows {
		run, err := RunMessage(row.Run, row.TaskName, row.Kind)
		if err != nil {
			return nil, nil, err
		}
		items = append(items, run)
	}
	return items, next, nil
}

// RunMessage returns a row of runs as the API has it.
func RunMessage(r dbgen.Run, taskName, kind string) (*pb.Run, error) {
	run := &pb.Run{
		Id: r.ID.String(), TaskId: r.TaskID.String(), TaskName: taskName, Kind: kind, Status: r.Status, TriggerSource: r.TriggerSource,
		ScheduledFor: postgres.Timestamp(r.ScheduledFor), QueuedAt: timestamppb.New(r.QueuedAt), ReadyAt: postgres.Timestamp(r.ReadyAt),
		StartedAt: postgres.Timestamp(r.StartedAt), FinishedAt: postgres.Timestamp(r.FinishedAt), Attempt: r.Attempt, SlotCount: r.SlotCount,
		PingBy: postgres.Timestamp(r.PingBy), NodeId: r.NodeID, SessionId: postgres.IDText(r.SessionID), Summary: r.Summary, SkipReason: r.SkipReason,
		ErrorClass: r.ErrorClass, ErrorDetail: r.ErrorDetail, CancelRequested: r.CancelRequested, TaskRevision: r.Revision, DryRun: r.DryRun,
		RootRunId: cmp.Or(r.RootRunID, &r.ID).String(), Params: core.ReadParams(r.Params.RawMessage),
		StartedBy: r.StartedBy, StartedById: postgres.IDText(r.StartedByID),
	}
	var usageErr, resultErr error
	run.Usage, usageErr = UsageMessage(r.Usage)
	if r.Result.Valid {
		run.Result = &pb.Result{}
		resultErr = postgres.DecodeJSON.Unmarshal(r.Result.RawMessage, run.Result)
	}
	if err := errors.Join(usageErr, resultErr); err != nil {
		return nil, fmt.Errorf("reading run %s: %w", r.ID, err)
	}
	return run, nil
}

// UsageMessage returns a run's stored usage, or nil if it has none.
func UsageMessage(stored pqtype.NullRawMessage) (*pb.Usage, error) {
	if !stored.Valid {
		return nil, nil
	}
	usage := &pb.Usage{}
	return usage, postgres.DecodeJSON.Unmarshal(stored.RawMessage, usage)
}
