package moving

import (
	"cmp"
	"context"
	"iter"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/taskfile"
)

// ExportCommand is `belfry export`.
type ExportCommand struct{ console.Connection }

// Run carries out the command.
func (*ExportCommand) Run(ctx context.Context, r *console.Remote) error {
	zone, err := defaultZone(ctx, r)
	if err != nil {
		return err
	}
	server, err := readServer(ctx, r, zone)
	if err != nil {
		return err
	}
	var file []byte
	if r.JSON {
		file, err = server.JSON(console.SafeJSON)
	} else {
		file, err = server.YAML()
	}
	if err == nil {
		_, err = r.Out.Write(file)
	}
	return err
}

func defaultZone(ctx context.Context, r *console.Remote) (string, error) {
	preview, err := r.Tasks.PreviewSchedule(ctx, &pb.PreviewScheduleRequest{Cron: "@daily"})
	return preview.GetTimezone(), err
}

// readServer reads the caller's tasks, and the names of what they may refer to.
func readServer(ctx context.Context, r *console.Remote, defaultZone string) (*taskfile.Server, error) {
	server := taskfile.NewServer(defaultZone)
	for task, err := range r.AllTasks(ctx, &pb.ListTasksRequest{Limit: new(int32(console.MaxPageSize))}) {
		if err == nil {
			err = server.AddTask(task)
		}
		if err != nil {
			return nil, err
		}
	}
	return server, cmp.Or(
		each(r.AllGroups(ctx, nil), func(g *pb.Group) { server.AddName(taskfile.KindGroup, g.Id, g.Name) }),
		each(r.AllChannels(ctx, nil), func(c *pb.Channel) { server.AddName(taskfile.KindChannel, c.Id, c.Name) }),
		each(r.AllIntegrations(ctx, nil), func(i *pb.Integration) { server.AddName(i.Kind, i.Id, i.Name) }),
	)
}

func each[T any](items iter.Seq2[T, error], visit func(T)) error {
	for item, err := range items {
		if err != nil {
			return err
		}
		visit(item)
	}
	return nil
}
