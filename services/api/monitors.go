package api

import (
	"context"
	"log/slog"
	"time"

	"github.com/google/uuid"
	"google.golang.org/protobuf/types/known/emptypb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/api/internal/gateway"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/loop"
	"github.com/belfry-scheduler/belfry/services/internal/monitors"
	"github.com/belfry-scheduler/belfry/services/internal/rpc"
	"github.com/belfry-scheduler/belfry/services/internal/stores"
)

func (s *taskService) ReplacePingPath(ctx context.Context, req *pb.ReplacePingPathRequest) (*pb.PingPath, error) {
	task, err := s.GetTask(ctx, &pb.GetTaskRequest{Id: req.Id})
	if err != nil {
		return nil, err
	}
	if err := s.store.Ownership.GuardURL(ctx, uuid.MustParse(task.Id)); err != nil {
		return nil, err
	}
	path, address, err := s.issuePingPath(ctx, task.Id, true)
	if path == nil {
		return nil, fault.First(err, fault.Conflict("the task is not a monitor"))
	}
	return &pb.PingPath{PingPath: *path, PingUrl: *address}, nil
}

// withPingPath completes the answer for a task that has just become a monitor.
func (s *taskService) withPingPath(ctx context.Context, task *pb.Task, err error) (*pb.Task, error) {
	if err == nil && task.Monitor != nil {
		task.PingPath, task.PingUrl, err = s.issuePingPath(ctx, task.Id, false)
	}
	return task, err
}

func (s *taskService) issuePingPath(ctx context.Context, task string, replace bool) (path, address *string, err error) {
	secret, err := s.store.Monitors.IssueSecret(ctx, rpc.Caller(ctx), uuid.MustParse(task), replace)
	if secret == "" {
		return nil, nil, err
	}
	return new(gateway.PingPath + secret), new(s.baseURL + gateway.PingPath + secret), nil
}

type pingService struct{ store *stores.Stores }

func (s *pingService) Ping(ctx context.Context, req *pb.PingRequest) (*emptypb.Empty, error) {
	owner := rpc.Caller(ctx)
	if !owner.Enabled {
		return nil, fault.Forbidden("Belfry is switched off for the monitor's owner")
	}
	ping, err := monitors.ReadPing(req)
	if err != nil {
		return nil, err
	}
	return &emptypb.Empty{}, s.store.Monitors.Record(ctx, owner.OwnerID, owner.CredentialID, ping)
}

// noteUptime records, until ctx ends, that this api takes pings.
func noteUptime(ctx context.Context, st *stores.Stores, log *slog.Logger) {
	var stretch uuid.UUID
	loop.Run(ctx, log, "noting uptime", nil, func(ctx context.Context) (_ time.Duration, err error) {
		if stretch, err = st.Monitors.NoteUptime(ctx, stretch); err != nil {
			// However short the outage, a ping may have been lost in it.
			stretch = uuid.Nil
		}
		return loop.NextBeat(monitors.UptimeInterval), err
	})
}
