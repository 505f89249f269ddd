// Package loop runs a service's background passes.
package loop

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v7"
)

const (
	firstRetry = 100 * time.Millisecond
	lastRetry  = 5 * time.Second
	// passTimeout ends a pass that hangs on a dead connection.
	passTimeout = time.Minute
)

func newBackoff() backoff.BackOff {
	return &backoff.ExponentialBackOff{InitialInterval: firstRetry, Multiplier: 2, MaxInterval: lastRetry}
}

// A Wakeup wakes one loop. Calls that come while it is busy count as one.
type Wakeup chan struct{}

// NewWakeup returns one that has not been used.
func NewWakeup() Wakeup { return make(Wakeup, 1) }

// Wake never blocks.
func (w Wakeup) Wake() {
	select {
	case w <- struct{}{}:
	default:
	}
}

// Run calls pass until ctx ends. In between it sleeps for as long as pass asked,
// or until it is woken through wakeup, which may be nil. It backs off while pass fails,
// though not beyond the time that the failed pass asked for, if it asked for any.
func Run(ctx context.Context, log *slog.Logger, name string, wakeup Wakeup, pass func(context.Context) (time.Duration, error)) {
	retries := newBackoff()
	for ctx.Err() == nil {
		passCtx, cancel := context.WithTimeout(ctx, passTimeout)
		wait, err := pass(passCtx)
		cancel()

		wake := wakeup
		if err == nil {
			retries.Reset()
		} else if ctx.Err() == nil {
			retry := retries.NextBackOff()
			wait, wake = min(retry, max(cmp.Or(wait, retry), firstRetry)), nil
			log.Warn(name+" failed; trying again", "error", err, "in", wait)
		}
		select {
		case <-ctx.Done():
		case <-wake:
		case <-time.After(wait):
		}
	}
}

// NextBeat returns the wait, of at most interval, for a loop that polls. All such loops wake together, which costs an
// idle machine less, and between two whole seconds, when no slot is due.
func NextBeat(interval time.Duration) time.Duration {
	return interval - time.Duration(time.Now().Add(-time.Second/2).UnixNano())%interval
}

// Retry calls try until it succeeds, backing off in between. Once ctx ends it returns that, with the last error.
func Retry(ctx context.Context, log *slog.Logger, name string, try func(context.Context) error) error {
	return RetryIf(ctx, log, name, func(error) bool { return true }, try)
}

// RetryIf is [Retry] for the errors that may pass. It returns any other at once, as it is.
func RetryIf(ctx context.Context, log *slog.Logger, name string, mayPass func(error) bool, try func(context.Context) error) error {
	warn := func(err error, wait time.Duration) { log.Warn(name+" failed; trying again", "error", err, "in", wait) }
	// An error that lasts is the try's result, since backoff would wrap it.
	lasting, gaveUp := backoff.Retry(ctx, func() (lasting, passing error) {
		err := try(ctx)
		if err != nil && mayPass(err) {
			return nil, err
		}
		return err, nil
	}, backoff.WithBackOff(newBackoff()), backoff.WithMaxElapsedTime(0), backoff.WithNotify(warn))
	return cmp.Or(lasting, gaveUp)
}

// Batch waits for one value, then takes those that are ready behind it, up to
// limit in all. It returns none once the channel is closed and empty.
func Batch[T any](values <-chan T, limit int) []T {
	first, ok := <-values
	if !ok {
		return nil
	}
	batch := []T{first}
	for len(batch) < limit {
		select {
		case value, ok := <-values:
			if !ok {
				return batch
			}
			batch = append(batch, value)
		default:
			return batch
		}
	}
	return batch
}
