package model

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/cenkalti/backoff/v7"
)

const (
	firstBackoff = 500 * time.Millisecond
	maxBackoff   = 30 * time.Second
	// maxOutage is how long a call keeps trying. It outlasts a quota that is counted by the minute.
	maxOutage     = 5 * time.Minute
	maxRetryAfter = 10 * time.Minute
	// maxBilledFailures bounds what a server that keeps breaking off can cost.
	maxBilledFailures  = 6
	attemptsBeforeDown = 4
	// Where another model can take over, a call makes few attempts and waits little.
	attemptsBeforeFallback, maxWaitBeforeFallback = 3, 10 * time.Second
)

// retryPolicy is the backoff.BackOff of one call: exponential and with jitter, so that
// runs of one slot do not come back together, and never sooner than the server asks.
type retryPolicy struct {
	*backoff.ExponentialBackOff
	maxOutage   time.Duration
	hasFallback bool

	firstFailure     time.Time
	failures, billed int
	asked            time.Duration
	// gaveUp says why, once the policy has stopped the call.
	gaveUp string
}

func (c *Client) newRetryPolicy(req Request) *retryPolicy {
	waits := backoff.NewExponentialBackOff()
	waits.InitialInterval, waits.Multiplier, waits.MaxInterval = c.firstBackoff, 2, maxBackoff
	return &retryPolicy{ExponentialBackOff: waits, maxOutage: c.maxOutage, hasFallback: req.HasFallback}
}

func (p *retryPolicy) record(f *attemptError) {
	if p.failures++; p.failures == 1 {
		p.firstFailure = time.Now()
	}
	if f.billed {
		p.billed++
	}
	p.asked, _ = retryAfter(f.header, time.Now())
}

// seemsDown holds for a server that keeps failing, and does not say when to come back.
func (p *retryPolicy) seemsDown() bool { return p.failures >= attemptsBeforeDown && p.asked == 0 }

// cancelOn calls cancel when done is closed, unless ctx ends first.
func cancelOn(ctx context.Context, cancel context.CancelFunc, done <-chan struct{}) {
	select {
	case <-done:
		cancel()
	case <-ctx.Done():
	}
}

// NextBackOff implements backoff.BackOff.
func (p *retryPolicy) NextBackOff() time.Duration {
	longest := maxRetryAfter
	if p.hasFallback {
		longest = maxWaitBeforeFallback
	}
	switch {
	case p.asked > longest:
		p.gaveUp = fmt.Sprintf("the server asks for a wait of more than %s", longest)
	case time.Since(p.firstFailure) > p.maxOutage, p.billed >= maxBilledFailures, p.hasFallback && p.failures >= attemptsBeforeFallback:
		p.gaveUp = fmt.Sprintf("gave up after %d attempts", p.failures)
	default:
		return max(p.asked, p.ExponentialBackOff.NextBackOff())
	}
	return backoff.Stop
}

// retryAfter returns the wait that a response asks for, if it asks.
func retryAfter(h http.Header, now time.Time) (time.Duration, bool) {
	if wait, ok := parseWait(h.Get("Retry-After-Ms"), time.Millisecond); ok {
		return wait, true
	}
	if wait, ok := parseWait(h.Get("Retry-After"), time.Second); ok {
		return wait, true
	}
	at, err := http.ParseTime(h.Get("Retry-After"))
	if err != nil {
		return 0, false
	}
	return max(0, at.Sub(now)), true
}

func parseWait(value string, unit time.Duration) (time.Duration, bool) {
	n, err := strconv.ParseFloat(value, 64)
	if err == nil && n >= 0 {
		// The cap keeps a huge number from overflowing into a short wait.
		return time.Duration(min(n*float64(unit), float64(2*maxRetryAfter))), true
	}
	return 0, false
}
