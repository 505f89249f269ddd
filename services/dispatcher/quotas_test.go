package dispatcher_test

import (
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/belfry-scheduler/belfry/pkg/client"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/systest"
)

func TestATenantKeepsToItsQuotas(t *testing.T) {
	t.Parallel()
	sys, release := withHandlers(t)
	tenant, err := sys.Admin.Admin.CreateTenant(t.Context(), &pb.CreateTenantRequest{Name: "small"})
	if err != nil {
		t.Fatal(err)
	}
	c := sys.Client(t, tenant.Admin.GetToken())
	quotas := &pb.UpdateTenantRequest{Id: tenant.Id, Tenant: &pb.Tenant{MaxTasks: 4, MaxRunning: 2}}
	if _, err := c.Admin.UpdateTenant(t.Context(), quotas); status.Code(err) != codes.PermissionDenied {
		t.Errorf("a tenant's admin set its quotas: %v", err)
	}
	if _, err := sys.Admin.Admin.UpdateTenant(t.Context(), quotas); err != nil {
		t.Fatal(err)
	}

	var runs []string
	for range 4 {
		task := fireOnce(t, sys, c, &pb.Task{Handler: call("wait")})
		runs = append(runs, systest.AwaitRuns(t, c, task, 1, nil)[0].Id)
	}
	_, err = c.Tasks.CreateTask(t.Context(), &pb.CreateTaskRequest{Task: client.Cron("@daily").Apply(&pb.Task{Name: "fifth", Handler: call("ok")})})
	if status.Code(err) != codes.ResourceExhausted {
		t.Errorf("a fifth task: %v", err)
	}
	systest.AwaitRun(t, c, runs[1], vocab.Running)
	if other := systest.RunOnce(t, sys.Admin, &pb.Task{Handler: call("ok")}); other.Status != vocab.Succeeded {
		t.Errorf("another tenant's run: %v", other)
	}
	for _, id := range runs[2:] {
		systest.AwaitRun(t, c, id, vocab.Queued)
	}
	release()
	systest.AwaitRun(t, c, runs[3], vocab.Succeeded)
}
