package api

import (
	"context"
	"math"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/netguard"
	"github.com/belfry-scheduler/belfry/services/internal/patch"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/rpc"
	"github.com/belfry-scheduler/belfry/services/internal/stores"
	"github.com/belfry-scheduler/belfry/services/internal/taskspec"
)

const maxWorkspaceRetentionHours = 10 * 365 * 24

type adminService struct{ store *stores.Stores }

func (s *adminService) CreateUser(ctx context.Context, req *pb.CreateUserRequest) (*pb.User, error) {
	if err := checkUser(&req.Name, &req.Role); err != nil {
		return nil, err
	}
	return s.store.Accounts.CreateUser(ctx, rpc.Caller(ctx).TenantID, req.Name, req.Role)
}

func (s *adminService) ListUsers(ctx context.Context, req *pb.ListUsersRequest) (*pb.ListUsersResponse, error) {
	page, err := postgres.NewPageRequest(req.Limit, req.Cursor)
	if err != nil {
		return nil, err
	}
	items, next, err := s.store.Accounts.ListUsers(ctx, rpc.Caller(ctx).TenantID, page)
	return &pb.ListUsersResponse{Items: items, NextCursor: next}, err
}

func (s *adminService) UpdateUser(ctx context.Context, req *pb.UpdateUserRequest) (*pb.User, error) {
	return s.store.Accounts.UpdateUser(ctx, rpc.Caller(ctx).TenantID, rpc.ID(req.Id), func(user *pb.User) error {
		if err := patch.Apply(user, req.User, patch.Paths(req.User, req.UpdateMask)); err != nil {
			return err
		}
		return checkUser(&user.Name, &user.Role)
	})
}

func checkUser(name, role *string) error {
	return fault.First(fault.Name("name", name), fault.OneOf("role", role, vocab.RoleUser, vocab.RoleUser, vocab.RoleAdmin))
}

func (s *adminService) CreateTenant(ctx context.Context, req *pb.CreateTenantRequest) (*pb.Tenant, error) {
	if err := fault.Name("name", &req.Name); err != nil {
		return nil, err
	}
	return s.store.Accounts.CreateTenant(ctx, req.Name)
}

func (s *adminService) ListTenants(ctx context.Context, req *pb.ListTenantsRequest) (*pb.ListTenantsResponse, error) {
	page, err := postgres.NewPageRequest(req.Limit, req.Cursor)
	if err != nil {
		return nil, err
	}
	items, next, err := s.store.Accounts.ListTenants(ctx, rpc.Caller(ctx), page)
	return &pb.ListTenantsResponse{Items: items, NextCursor: next}, err
}

func (s *adminService) UpdateTenant(ctx context.Context, req *pb.UpdateTenantRequest) (*pb.Tenant, error) {
	who, id := rpc.Caller(ctx), rpc.ID(req.Id)
	if id != who.TenantID && !who.Operator {
		return nil, fault.NotFound("tenant")
	}
	var tasks, running int32
	tenant, err := s.store.Accounts.UpdateTenant(ctx, who, id, func(tenant *pb.Tenant) error {
		tasks, running = tenant.MaxTasks, tenant.MaxRunning
		if err := patch.Apply(tenant, req.Tenant, patch.Paths(req.Tenant, req.UpdateMask)); err != nil {
			return err
		}
		if !who.Operator && (tenant.MaxTasks != tasks || tenant.MaxRunning != running) {
			return fault.Forbidden("only an operator may change a tenant's quotas")
		}
		return fault.First(
			fault.Name("name", &tenant.Name), taskspec.CheckToolPolicy(tenant.ToolPolicy),
			fault.Between("max_tasks", tenant.MaxTasks, 0, math.MaxInt32), fault.Between("max_running", tenant.MaxRunning, 0, math.MaxInt32),
		)
	})
	if err == nil && tenant.MaxRunning != running {
		err = s.store.Scheduling.ApplyQuota(context.WithoutCancel(ctx), id)
	}
	return tenant, err
}

func (s *adminService) GetSettings(ctx context.Context, _ *pb.GetSettingsRequest) (*pb.Settings, error) {
	return s.store.Accounts.Settings(ctx)
}

func (s *adminService) UpdateSettings(ctx context.Context, req *pb.UpdateSettingsRequest) (*pb.Settings, error) {
	return s.store.Accounts.UpdateSettings(ctx, func(settings *pb.Settings) error {
		if err := patch.Apply(settings, req.Settings, patch.Paths(req.Settings, req.UpdateMask)); err != nil {
			return err
		}
		if err := netguard.Hosts(settings.PrivateHosts).CheckPrivate(); err != nil {
			return fault.Invalid("private_hosts", "%v", err)
		}
		return fault.First(
			taskspec.CheckRetention(settings.Retention),
			fault.OneOf("executor_log_level", &settings.ExecutorLogLevel, "", "debug", "info", "warn", "error"),
			fault.Between("workspace_retention_hours", settings.WorkspaceRetentionHours, 0, maxWorkspaceRetentionHours),
		)
	})
}

func (s *adminService) ListNodes(ctx context.Context, _ *pb.ListNodesRequest) (*pb.ListNodesResponse, error) {
	items, err := s.store.Listing.ListNodes(ctx)
	return &pb.ListNodesResponse{Items: items}, err
}
