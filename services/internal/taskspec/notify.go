package taskspec

import (
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
)

func checkNotify(notify *pb.Notify) error {
	if notify == nil {
		return nil
	}
	if len(notify.On) == 0 {
		notify.On = []string{vocab.TopicFailure, vocab.TopicApproval, vocab.TopicRecovery}
	}
	for i := range notify.On {
		if err := fault.OneOf("notify.on", &notify.On[i], vocab.TopicFailure, vocab.TopicFailure, vocab.TopicApproval, vocab.TopicRecovery, vocab.TopicResult); err != nil {
			return err
		}
	}
	return checkIDs("notify.channel_ids", notify.ChannelIds)
}
