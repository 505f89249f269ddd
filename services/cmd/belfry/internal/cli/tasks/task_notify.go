package tasks

import (
	"context"
	"strings"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
	"github.com/belfry-scheduler/belfry/services/internal/text"
)

// NotifyFlags say what a task reports, and where.
type NotifyFlags struct {
	Notify   []string `sep:"none" placeholder:"CHANNEL" help:"A channel, by name or ID, to report to. Repeatable; replaces the list."`
	NotifyOn []string `placeholder:"TOPIC" help:"What to report, of failure, approval, recovery and result. Default: the first three."`
}

func (f *NotifyFlags) fillNotify(ctx context.Context, r *console.Remote, task *pb.Task, m *console.Mask) error {
	if len(f.Notify)+len(f.NotifyOn) == 0 {
		return nil
	}
	ids, err := console.IDs(ctx, f.Notify, r.ChannelID)
	task.Notify = &pb.Notify{ChannelIds: console.TakeList(m, "notify.channel_ids", ids), On: console.TakeList(m, "notify.on", f.NotifyOn)}
	return err
}

func notifyWords(notify *pb.Notify) string {
	if len(notify.GetChannelIds()) == 0 {
		return ""
	}
	return strings.Join(notify.On, ", ") + " to " + text.Count(len(notify.ChannelIds), "channel")
}
