package e2e

import (
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/systest"
)

func TestOperatorsInspectSweepAndDrain(t *testing.T) {
	t.Parallel()
	c := newCluster(t, obliging)
	dispatcherConn, executorConn := c.start("dispatcher", "--sweep-interval=1h", "--residency=3s").dial(t), c.start("executor").dial(t)
	dispatcher, executor := pb.NewDispatcherServiceClient(dispatcherConn), pb.NewExecutorServiceClient(executorConn)

	user, err := c.Admin.CreateUser(t.Context(), &pb.CreateUserRequest{Name: "user"})
	if err != nil {
		t.Fatal(err)
	}
	asUser := metadata.AppendToOutgoingContext(t.Context(), "authorization", "Bearer "+user.GetToken())
	for conn, service := range map[*grpc.ClientConn]grpc.ServiceDesc{dispatcherConn: pb.DispatcherService_ServiceDesc, executorConn: pb.ExecutorService_ServiceDesc} {
		for _, method := range service.Methods {
			name := "/" + service.ServiceName + "/" + method.MethodName
			anonymous := conn.Invoke(t.Context(), name, &emptypb.Empty{}, &emptypb.Empty{})
			ordinary := conn.Invoke(asUser, name, &emptypb.Empty{}, &emptypb.Empty{})
			if status.Code(anonymous) != codes.Unauthenticated || status.Code(ordinary) != codes.PermissionDenied {
				t.Errorf("%s: %v with no token, %v for a user", name, anonymous, ordinary)
			}
		}
	}

	ctx := metadata.AppendToOutgoingContext(t.Context(), "authorization", "Bearer "+c.token)
	running := c.startPrompt("hang")
	// The run's row says RUNNING a moment before its executor lists it.
	servertest.Await(t, "the executor to list the run", func() bool {
		return len(must(executor.ListActiveRuns(ctx, &pb.ListActiveRunsRequest{})).Runs) == 1
	})
	if drained, err := executor.Drain(ctx, &pb.DrainRequest{}); err != nil || drained.ActiveRuns != 1 {
		t.Fatalf("Drain = %v, %v", drained, err)
	}
	if active, err := executor.ListActiveRuns(ctx, &pb.ListActiveRunsRequest{}); err != nil || !active.Draining || active.Runs[0].RunId != running {
		t.Errorf("ListActiveRuns = %v, %v", active, err)
	}
	servertest.Await(t, "a drained executor to say that it is not serving", func() bool {
		health, _ := healthpb.NewHealthClient(executorConn).Check(t.Context(), &healthpb.HealthCheckRequest{})
		return health.GetStatus() == healthpb.HealthCheckResponse_NOT_SERVING
	})

	waiting := c.startPrompt("go")
	if backlog, err := dispatcher.GetStatus(ctx, &pb.GetStatusRequest{}); err != nil || backlog.QueuedRuns < 1 || backlog.RunningRuns < 1 {
		t.Errorf("GetStatus = %v, %v", backlog, err)
	}
	servertest.Await(t, "a sweep to find the run", func() bool {
		swept, err := dispatcher.Sweep(ctx, &pb.SweepRequest{})
		return err == nil && swept.FailedRuns > 0 && systest.AwaitRun(t, c.Client, waiting, vocab.Queued, vocab.Failed).Status == vocab.Failed
	})
	c.wantStuck(waiting)
}
