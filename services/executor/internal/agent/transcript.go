package agent

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/loop"
	"github.com/belfry-scheduler/belfry/services/internal/store"
)

const (
	// textDelay is how long streamed text gathers before it is stored: a row for each token would be too many.
	textDelay = 250 * time.Millisecond
	// writePatience is how long a write waits for the database.
	writePatience = 30 * time.Second
)

// A transcript stores a session's events as they happen.
type transcript struct {
	// ctx outlives the run's, so that what was said up to an interruption is kept.
	ctx     context.Context
	store   *store.Store
	log     *slog.Logger
	ticket  store.Ticket
	session uuid.UUID

	mu    sync.Mutex
	seq   int32
	usage pb.Usage
	// unsaved events have their numbers, and so must not change: a write that seemed to fail may have worked.
	unsaved []*pb.Message
	text    strings.Builder
	timer   *time.Timer
}

// stream adds to the assistant's text.
func (t *transcript) stream(delta string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text.WriteString(delta)
	if t.timer == nil {
		// What this fails to store goes with the next event, whose writer hears of it.
		t.timer = time.AfterFunc(textDelay, func() { _ = t.record() })
	}
}

// count adds a model call to the usage that is stored with the next event.
func (t *transcript) count(input, output int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.usage.ModelCalls++
	t.usage.InputTokens += int32(input)
	t.usage.OutputTokens += int32(output)
}

// record stores the text so far and then the events.
func (t *transcript) record(events ...*pb.Message) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.timer != nil {
		t.timer.Stop()
		t.timer = nil
	}
	if t.text.Len() > 0 {
		events = append([]*pb.Message{{Role: vocab.FromAssistant, Type: vocab.MessageText, Content: t.text.String()}}, events...)
		t.text.Reset()
	}
	for _, event := range events {
		t.seq++
		event.Seq = t.seq
		t.unsaved = append(t.unsaved, event)
	}

	ctx, cancel := context.WithTimeout(t.ctx, writePatience)
	defer cancel()
	var lost error
	err := loop.Retry(ctx, t.log, "storing a transcript", func(ctx context.Context) error {
		err := t.store.AppendEvents(ctx, t.ticket, t.session, t.unsaved, &t.usage)
		if errors.Is(err, store.ErrClaimLost) {
			lost, err = err, nil
		}
		return err
	})
	if err == nil {
		t.unsaved = nil
	}
	return errors.Join(lost, err)
}
