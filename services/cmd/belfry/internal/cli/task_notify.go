package cli

import (
	"context"
	"strings"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
)

// NotifyFlags say what a task reports, and where.
type NotifyFlags struct {
	Notify   []string `sep:"none" placeholder:"CHANNEL" help:"A channel, by name or ID, to report to. Repeatable; replaces the list."`
	NotifyOn []string `placeholder:"TOPIC" help:"What to report, of failure, approval, recovery and result. Default: the first three."`
}

func (f *NotifyFlags) fillNotify(ctx context.Context, r *remote, task *pb.Task, m *mask) error {
	notify := &pb.Notify{On: f.NotifyOn}
	for _, ref := range f.Notify {
		id, err := r.channelID(ctx, ref)
		if err != nil {
			return err
		}
		notify.ChannelIds = append(notify.ChannelIds, id)
	}
	if len(notify.ChannelIds) > 0 {
		task.Notify, *m = notify, append(*m, "notify.channel_ids")
	}
	if len(notify.On) > 0 {
		task.Notify, *m = notify, append(*m, "notify.on")
	}
	return nil
}

func notifyWords(notify *pb.Notify) string {
	if len(notify.GetChannelIds()) == 0 {
		return ""
	}
	return strings.Join(notify.On, ", ") + " to " + count(int32(len(notify.ChannelIds)), "channel")
}
