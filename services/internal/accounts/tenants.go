package accounts

import (
	"context"
	"encoding/json"
	"time"

	"github.com/google/uuid"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/changes"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
)

// CreateTenant adds a tenant with its first admin.
func (s *Store) CreateTenant(ctx context.Context, name string) (*pb.Tenant, error) {
	return postgres.TxValue(ctx, s.db, func(q *dbgen.Queries) (*pb.Tenant, error) {
		row, err := q.InsertTenant(ctx, postgres.NewID(), name)
		if err != nil {
			return nil, postgres.Named("tenant", name, err)
		}
		tenant := tenantMessage(row)
		if err := recordTenant(ctx, q, nil, row); err != nil {
			return nil, err
		}
		tenant.Admin, err = createUser(ctx, q, row.ID, "admin", vocab.RoleAdmin)
		return tenant, err
	})
}

// ListTenants returns a page of all tenants to an operator, and their own to anyone else.
func (s *Store) ListTenants(ctx context.Context, who core.Caller, page postgres.PageRequest) ([]*pb.Tenant, *string, error) {
	rows, err := s.db.Queries.ListTenants(ctx, dbgen.ListTenantsParams{
		Every: who.Operator, Own: who.TenantID, Before: page.At, BeforeID: page.ID, PageSize: page.Fetch(),
	})
	rows, next := postgres.Cut(page, rows, func(t dbgen.Tenant) (time.Time, uuid.UUID) { return t.CreatedAt, t.ID })
	return postgres.Map(rows, tenantMessage), next, err
}

// UpdateTenant saves what edit makes of a tenant's name, default switch, tool policy and quotas.
func (s *Store) UpdateTenant(ctx context.Context, who core.Caller, id uuid.UUID, edit func(*pb.Tenant) error) (*pb.Tenant, error) {
	return postgres.TxValue(ctx, s.db, func(q *dbgen.Queries) (*pb.Tenant, error) {
		row, err := q.LockTenant(ctx, id)
		if err != nil {
			return nil, postgres.Found("tenant", err)
		}
		before, tenant := tenantMessage(row), tenantMessage(row)
		if err := edit(tenant); err != nil {
			return nil, err
		}
		// The admin must not switch themselves off along with the default, since only an operator could undo that.
		if !who.Operator && row.EnabledByDefault && !tenant.EnabledByDefault {
			if err := q.KeepEnabled(ctx, who.ID); err != nil {
				return nil, err
			}
		}
		row.Name, row.EnabledByDefault, row.MaxTasks, row.MaxRunning = tenant.Name, tenant.EnabledByDefault, tenant.MaxTasks, tenant.MaxRunning
		if row.ToolPolicy, err = json.Marshal(tenant.ToolPolicy); err != nil {
			return nil, err
		}
		err = q.UpdateTenant(ctx, dbgen.UpdateTenantParams{
			ID: id, Name: row.Name, EnabledByDefault: row.EnabledByDefault, ToolPolicy: row.ToolPolicy, MaxTasks: row.MaxTasks, MaxRunning: row.MaxRunning,
		})
		if err != nil {
			return nil, postgres.Named("tenant", row.Name, err)
		}
		return tenantMessage(row), recordTenant(ctx, q, before, row)
	})
}

// recordTenant writes a change that the tenant's admins and the operators can read.
func recordTenant(ctx context.Context, q *dbgen.Queries, before *pb.Tenant, t dbgen.Tenant) error {
	return changes.Record(ctx, q, changes.Change{
		Kind: vocab.OfTenant, ID: t.ID.String(), Name: t.Name, Readers: changes.Readers{t.ID, core.FirstTenant}, Before: before, After: tenantMessage(t),
	})
}

func tenantMessage(t dbgen.Tenant) *pb.Tenant {
	tenant := &pb.Tenant{
		Id: t.ID.String(), Name: t.Name, EnabledByDefault: t.EnabledByDefault, MaxTasks: t.MaxTasks, MaxRunning: t.MaxRunning,
		CreatedAt: timestamppb.New(t.CreatedAt),
	}
	_ = json.Unmarshal(t.ToolPolicy, &tenant.ToolPolicy) // It was written from such a map.
	return tenant
}
