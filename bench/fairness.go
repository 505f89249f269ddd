package main

import (
	"context"
	"fmt"
	"time"

	"github.com/belfry-scheduler/belfry/pkg/client"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
)

type fairness struct {
	Tasks int `default:"50000" help:"The size of the first tenant's burst."`
}

func (f fairness) Run(ctx context.Context, out report) error {
	b, err := startBelfry(ctx)
	if err != nil {
		return err
	}
	defer b.close()
	tenant, err := b.Admin.CreateTenant(ctx, &pb.CreateTenantRequest{Name: "other"})
	if err != nil {
		return err
	}
	addr, err := client.LocalAddress(b.dir)
	if err != nil {
		return err
	}
	other, err := client.New(addr, tenant.GetAdmin().GetToken())
	if err != nil {
		return err
	}
	defer other.Close()

	// One task is due with the burst, and one in the thick of it.
	slot := newRhythm(f.Tasks, time.Minute, 1).first
	lone := map[int]*pb.Task{0: nil, 1: nil}
	for after := range lone {
		task := noteTask(client.At(slot.Add(time.Duration(after) * time.Second)))
		if lone[after], err = other.Tasks.CreateTask(ctx, &pb.CreateTaskRequest{Task: task}); err != nil {
			return err
		}
	}
	if _, err := b.seed(ctx, noteTask(client.At(slot)), f.Tasks); err != nil {
		return err
	}
	lateness, drain, err := b.await(ctx, slot, f.Tasks+len(lone))
	if err != nil {
		return err
	}
	out["herd"] = figures{"drain_seconds": drain}
	for after, task := range lone {
		out[fmt.Sprintf("other_after_%ds", after)] = figures{"lateness_seconds": lateness[task.Id] - float64(after)}
	}
	return b.allSucceeded(ctx)
}
