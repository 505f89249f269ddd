package notifier

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/loop"
	"github.com/belfry-scheduler/belfry/services/internal/notify"
	"github.com/belfry-scheduler/belfry/services/internal/stores"
	"github.com/belfry-scheduler/belfry/services/internal/telemetry"
	"github.com/belfry-scheduler/belfry/services/internal/vault"
	"github.com/belfry-scheduler/belfry/services/notifier/internal/transport"
)

const (
	sendTimeout = 20 * time.Second
	// deliveryLease is how long after a notifier's death its attempt is made again.
	deliveryLease = 3 * sendTimeout
	deliveryPoll  = 2 * time.Second
	retryFor      = 24 * time.Hour
	maxSending    = 32
	// ownerShare keeps one user's slow channels from taking all of maxSending.
	ownerShare = 8
)

// retryWaits come to a little over a day.
var retryWaits = []time.Duration{5 * time.Second, time.Minute, 5 * time.Minute, 30 * time.Minute, 2 * time.Hour, 8 * time.Hour, 14 * time.Hour}

// A deliveryWorker takes messages to channels, at least once each.
type deliveryWorker struct {
	store     *stores.Stores
	vault     vault.Vault
	mail      transport.MailServer
	publicURL string
	log       *slog.Logger
	// due is woken when there may be something to send, or room to send it.
	due loop.Wakeup

	mu   sync.Mutex
	busy map[uuid.UUID]notify.Channel
}

// run delivers until ctx ends, and then lets the attempts under way finish, so that a restart repeats none.
func (w *deliveryWorker) run(ctx context.Context, health *loop.Health) {
	var sending sync.WaitGroup
	defer sending.Wait()
	health.Run(ctx, w.log, "delivering", w.due, func(ctx context.Context) (time.Duration, error) {
		w.mu.Lock()
		defer w.mu.Unlock()
		deliveries, err := w.store.Notify.TakeDeliveries(ctx, deliveryLease, slices.Collect(maps.Values(w.busy)), ownerShare, int32(maxSending-len(w.busy)))
		for _, d := range deliveries {
			w.busy[d.Channel.ID] = d.Channel
			sending.Go(func() { w.attempt(context.WithoutCancel(ctx), d) })
		}
		return loop.NextBeat(deliveryPoll), err
	})
}

func (w *deliveryWorker) attempt(ctx context.Context, d notify.Delivery) {
	ctx, span := telemetry.Span(telemetry.Under(ctx, d.Trace), "deliver", "belfry.channel.kind", d.Channel.Kind)
	sendCtx, cancel := context.WithTimeout(ctx, sendTimeout)
	failure := w.send(sendCtx, d)
	cancel()
	telemetry.Delivered(ctx, d.Channel.Kind, failure)
	telemetry.End(span, telemetry.Failure(failure))
	ctx, cancel = context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	if wait := transport.RetryAfter(failure); wait > 0 {
		if err := w.store.Notify.QuietChannel(ctx, d.Channel.ID, wait); err != nil {
			w.log.Warn("a receiver's Retry-After could not be stored", "delivery", d.ID, "error", err)
		}
	}
	if err := w.store.Notify.SettleDelivery(ctx, d, failure, retryWait(d, failure)); err != nil {
		w.log.Warn("a delivery will be tried again, because its result could not be stored", "delivery", d.ID, "error", err)
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.busy, d.Channel.ID)
	w.due.Wake()
}

// retryWait returns how long to wait before the next attempt, or 0 if there is to be none.
func retryWait(d notify.Delivery, failure error) time.Duration {
	switch {
	case failure == nil, transport.Permanent(failure), errors.Is(failure, vault.ErrWrongKey), errors.Is(failure, vault.ErrNoKey):
		return 0
	case int(d.Attempt) <= len(retryWaits):
		return max(retryWaits[d.Attempt-1], transport.RetryAfter(failure))
	}
	// A later message can bring this one's attempts forward. If that has used them up early, a last one comes when retryFor is over.
	return max(0, retryFor-d.Age)
}

func (w *deliveryWorker) send(ctx context.Context, d notify.Delivery) error {
	sender, err := w.transport(ctx, d.Channel)
	if err != nil {
		return err
	}
	m := transport.Message{ID: d.ID.String(), Topic: d.Topic, Title: d.Title, Detail: d.Detail, TaskName: d.TaskName, TeamID: d.TeamID, At: d.CreatedAt}
	m.Markdown = d.ByAgent && d.Topic == vocab.TopicResult
	if m.Outputs, err = w.outputs(ctx, d); err != nil {
		w.log.Warn("reading a run's outputs", "error", err)
		return errors.New("the notifier could not read the run's outputs")
	}
	if d.Outdated && d.Attempt > 1 {
		m.Detail += "\nThis message was delayed, and there is later news of the task."
	}
	var path string
	if d.TaskID != nil {
		m.TaskID, path = d.TaskID.String(), "/craft/v1/tasks/"+d.TaskID.String()
	}
	if d.RunID != nil {
		m.RunID, path = d.RunID.String(), "/craft/v1/runs/"+d.RunID.String()
	}
	if w.publicURL != "" {
		m.Link = w.link(d, path)
	}
	if err = sender.Send(ctx, m); err != nil && ctx.Err() != nil {
		return errors.New("the server did not answer in time")
	}
	return err
}

// link returns the address of a page or a file. It names the team, without which a team's things are not found.
func (w *deliveryWorker) link(d notify.Delivery, path string) string {
	link := url.URL{Path: path}
	if d.TeamID != "" {
		link.Path, link.RawQuery = cmp.Or(path, "/craft/v1/tasks"), "team="+d.TeamID
	}
	return strings.TrimSuffix(w.publicURL, "/") + link.String()
}

func (w *deliveryWorker) transport(ctx context.Context, channel notify.Channel) (transport.Transport, error) {
	secrets, err := channel.Open(ctx, w.vault)
	if err != nil {
		return nil, err
	}
	settings, err := w.store.Accounts.Settings(ctx)
	if err != nil {
		w.log.Warn("reading the settings", "error", err)
		return nil, errors.New("the notifier could not reach its database")
	}
	endpoint := transport.Endpoint{URL: secrets.URL, AllowPrivate: settings.AllowPrivateWebhooks, PrivateHosts: settings.PrivateHosts}
	switch channel.Kind {
	case vocab.ChannelWebhook:
		return transport.Webhook{Endpoint: endpoint, SigningKey: secrets.SigningKey}, nil
	case vocab.ChannelSlack:
		return transport.Slack{Endpoint: endpoint}, nil
	case vocab.ChannelTelegram:
		return transport.Telegram{Endpoint: endpoint}, nil
	case vocab.ChannelDiscord:
		return transport.Discord{Endpoint: endpoint}, nil
	case vocab.ChannelTeams:
		return transport.Teams{Endpoint: endpoint}, nil
	case vocab.ChannelNtfy:
		return transport.Ntfy{Endpoint: endpoint}, nil
	case vocab.ChannelEmail:
		return transport.Email{Server: w.mail, To: channel.Destination}, nil
	}
	return nil, fmt.Errorf("this notifier is too old for %s channels", channel.Kind)
}
