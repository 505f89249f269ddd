package notifier

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/schedule"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/loop"
	"github.com/belfry-scheduler/belfry/services/internal/stores"
	"github.com/belfry-scheduler/belfry/services/internal/taskspec"
)

const (
	heartbeatTimeout = 10 * time.Second
	heartbeatsKept   = 100
)

// declareHeartbeat puts the heartbeat's task on the schedule or, without a URL, removes it.
// Its runs take the whole path, from a slot through an executor to an event, so each call proves that all of it works.
func (o Options) declareHeartbeat(ctx context.Context, st *stores.Stores) error {
	if o.HeartbeatURL == "" {
		return st.Scheduling.DeclareHeartbeat(ctx, nil)
	}
	spec, err := taskspec.New(&pb.Task{
		Name: core.HeartbeatHandler, Description: new("Has the notifier call --heartbeat-url."), Handler: &pb.Handler{Ref: core.HeartbeatHandler},
		EditorMode: schedule.ModeAdvanced, EditorPayload: &pb.EditorPayload{Cron: new("@every " + o.HeartbeatInterval.Truncate(time.Second).String())},
		Retention: &pb.Retention{Days: 1, Count: heartbeatsKept},
	}, "UTC")
	if err != nil {
		return err
	}
	return st.Scheduling.DeclareHeartbeat(ctx, &spec)
}

// keepHeartbeat calls the URL each time that it is woken, until ctx ends. An operator chose the URL, so it may be a private one.
func (o Options) keepHeartbeat(ctx context.Context, st *stores.Stores, due loop.Wakeup, log *slog.Logger) {
	// On a new database this fails until an executor has declared the handler.
	if loop.Retry(ctx, log, "scheduling the heartbeat", func(ctx context.Context) error { return o.declareHeartbeat(ctx, st) }) != nil {
		return
	}
	for o.HeartbeatURL != "" {
		select {
		case <-ctx.Done():
			return
		case <-due:
		}
		if err := callHeartbeat(ctx, o.HeartbeatURL); err != nil && ctx.Err() == nil {
			log.Warn("--heartbeat-url did not take the call", "error", err)
		}
	}
}

func callHeartbeat(ctx context.Context, address string) error {
	ctx, cancel := context.WithTimeout(ctx, heartbeatTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	answer, err := http.DefaultClient.Do(req)
	if err != nil {
		return errors.Unwrap(err) // The outer error quotes the URL, which is a secret.
	}
	defer answer.Body.Close()
	if answer.StatusCode >= http.StatusMultipleChoices {
		return errors.New(answer.Status)
	}
	return nil
}
