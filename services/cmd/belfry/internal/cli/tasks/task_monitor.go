package tasks

import (
	"context"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
)

func (f *WorkFlags) fillMonitor(task *pb.Task, m *console.Mask, saved *pb.Monitor) error {
	switch {
	case f.Grace != nil && !f.Monitor && saved == nil:
		return console.BadInput("--grace is for a task with --monitor")
	case f.Grace != nil || f.Monitor && saved == nil:
		task.Monitor, *m = &pb.Monitor{}, append(*m, "monitor")
	}
	if f.Grace != nil {
		task.Monitor.GraceSeconds = int32(*f.Grace)
	}
	return nil
}

type taskPingURL struct{ console.TaskArg }

func (*taskPingURL) Run(ctx context.Context, r *console.Remote, id console.ID) error {
	ping, err := r.Tasks.ReplacePingPath(ctx, &pb.ReplacePingPathRequest{Id: id})
	if err != nil {
		return err
	}
	r.Notef("Have the job call this URL. It is shown once, and the earlier one has stopped working.")
	return r.Confirm(ping, "%s", ping.PingUrl)
}
