package ownership

import (
	"cmp"
	"context"
	"time"

	"github.com/google/uuid"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/changes"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
)

// ListTenantTasks returns a page of a tenant's tasks, or of one of its owners' unless that is nil.
func (s *Store) ListTenantTasks(ctx context.Context, tenant uuid.UUID, owner *uuid.UUID, page postgres.PageRequest) ([]*pb.TenantTask, *string, error) {
	rows, err := s.db.Queries.ListTenantTasks(ctx, dbgen.ListTenantTasksParams{TenantID: tenant, OwnerID: owner, Before: page.At, BeforeID: page.ID, PageSize: page.Fetch()})
	rows, next := postgres.Cut(page, rows, func(t dbgen.ListTenantTasksRow) (time.Time, uuid.UUID) { return t.CreatedAt, t.ID })
	return postgres.Map(rows, tenantTaskMessage), next, err
}

// StopTask pauses any task of a tenant, and cancels its unfinished runs.
func (s *Store) StopTask(ctx context.Context, tenant, id uuid.UUID) (*pb.TenantTask, error) {
	return postgres.TxValue(ctx, s.db, func(q *dbgen.Queries) (*pb.TenantTask, error) {
		task, err := tenantTask(ctx, q, tenant, id)
		if err != nil {
			return nil, err
		}
		err = postgres.InOrder(
			func() error { return s.tasks.Halt(ctx, q, task.OwnerID, id, "An admin stopped the task.") },
			func() error {
				return changes.Record(ctx, q, changes.Change{
					Kind: vocab.OfTask, Verb: vocab.WasStopped, ID: id.String(), Name: task.Name, Task: id, Readers: changes.Readers{task.OwnerID, tenant},
				})
			},
			func() (err error) { task, err = tenantTask(ctx, q, tenant, id); return err },
		)
		return tenantTaskMessage(task), err
	})
}

func tenantTask(ctx context.Context, q *dbgen.Queries, tenant, id uuid.UUID) (dbgen.ListTenantTasksRow, error) {
	rows, err := q.ListTenantTasks(ctx, dbgen.ListTenantTasksParams{TenantID: tenant, ID: &id, Before: postgres.EndOfTime, PageSize: 1})
	if len(rows) == 0 {
		return dbgen.ListTenantTasksRow{}, fault.First(err, fault.NotFound("task"))
	}
	return rows[0], nil
}

func tenantTaskMessage(t dbgen.ListTenantTasksRow) *pb.TenantTask {
	task := &pb.TenantTask{
		Id: t.ID.String(), Name: t.Name, Kind: t.Kind, Owner: ownerMessage(t.OwnerID, t.OwnerName, t.OwnerRole), Status: vocab.TaskActive,
		NextRunAt: postgres.Timestamp(cmp.Or(t.AheadFor, t.NextRunAt)), UnfinishedRuns: t.UnfinishedRuns, CreatedAt: timestamppb.New(t.CreatedAt),
	}
	if t.PauseReason != nil {
		task.Status = vocab.TaskPaused
	}
	return task
}
