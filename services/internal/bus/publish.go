package bus

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"google.golang.org/protobuf/proto"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/store"
	"github.com/belfry-scheduler/belfry/services/internal/telemetry"
)

// eventTTL keeps repeats from piling up while no notifier runs. The events themselves stay in PostgreSQL.
const eventTTL = 5 * time.Minute

type message struct {
	subject, id, trace string
	body               proto.Message
}

// PublishRuns returns once JetStream has the offers. Each is dropped after ttl, even in flight.
func (b *Bus) PublishRuns(ctx context.Context, offers []store.Offer, ttl time.Duration) error {
	messages := make([]message, len(offers))
	for i, offer := range offers {
		subject := routePrefix + token(offer.Route)
		if offer.Node != "" {
			subject = nodePrefix + token(offer.Node)
		} else if offer.Crowded {
			subject = crowdPrefix + token(offer.Route)
		}
		// The duplicate window outlives an ack, so an offer that is meant anew needs an ID of its own.
		id := fmt.Sprintf("%s:%d", offer.RunID, offer.Generation)
		messages[i] = message{subject, id, offer.Trace, &pb.RunReady{RunId: offer.RunID[:], Generation: offer.Generation}}
	}
	return b.publish(ctx, messages, ttl)
}

// PublishEvents returns once JetStream has the events' IDs.
func (b *Bus) PublishEvents(ctx context.Context, ids []uuid.UUID) error {
	messages := make([]message, len(ids))
	for i, id := range ids {
		messages[i] = message{eventsSubject, id.String(), "", &pb.EventReady{EventId: id[:]}}
	}
	return b.publish(ctx, messages, eventTTL)
}

func (b *Bus) publish(ctx context.Context, messages []message, ttl time.Duration) error {
	err := b.send(ctx, messages, ttl)
	if errors.Is(err, jetstream.ErrNoStreamResponse) {
		if err = b.ensureStream(ctx); err == nil {
			err = b.send(ctx, messages, ttl)
		}
	}
	if err != nil {
		return fmt.Errorf("publishing to JetStream: %w", err)
	}
	return nil
}

func (b *Bus) send(ctx context.Context, messages []message, ttl time.Duration) error {
	acks := make([]jetstream.PubAckFuture, len(messages))
	for i, m := range messages {
		body, err := proto.Marshal(m.body)
		if err != nil {
			return err
		}
		msg := &nats.Msg{Subject: m.subject, Data: body, Header: nats.Header{}}
		if m.trace != "" {
			msg.Header.Set(telemetry.Header, m.trace)
		}
		if acks[i], err = b.js.PublishMsgAsync(msg, jetstream.WithMsgID(m.id), jetstream.WithMsgTTL(ttl)); err != nil {
			return err
		}
	}
	for _, ack := range acks {
		select {
		case <-ack.Ok():
		case err := <-ack.Err():
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}
