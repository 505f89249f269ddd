package notifier

import (
	"context"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/notify"
	"github.com/belfry-scheduler/belfry/services/notifier/internal/transport"
)

// maxAttachedBytes keeps a letter, once it is encoded, under the 20 MB or so that mail servers take.
const maxAttachedBytes = 10 << 20

// outputs returns the files that go with a result. For an e-mail, those that fit come with their content.
func (w *deliveryWorker) outputs(ctx context.Context, d notify.Delivery) ([]transport.Output, error) {
	if d.Topic != vocab.TopicResult || d.RunID == nil {
		return nil, nil
	}
	listed, err := w.store.RunFiles.Outputs(ctx, *d.RunID)
	outputs, room := make([]transport.Output, len(listed)), int32(maxAttachedBytes)
	for i, file := range listed {
		outputs[i] = transport.Output{Path: file.Path, Size: int64(file.Size)}
		if w.publicURL != "" {
			outputs[i].Link = w.link(d, "/api/build/runs/"+d.RunID.String()+"/outputs/"+file.Path)
		}
		if d.Channel.Kind == vocab.ChannelEmail && file.Size <= room {
			whole, err := w.store.RunFiles.Output(ctx, *d.RunID, file.Path)
			if err != nil {
				return nil, err
			}
			outputs[i].Content, room = whole.Content, room-file.Size
		}
	}
	return outputs, err
}
