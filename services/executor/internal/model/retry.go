package model

import (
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

// retryPolicy times the attempts of one call. Its waits are exponential and have jitter, so that
// runs of one slot do not come back together, and are never shorter than the server asks.
type retryPolicy struct {
	waits     *backoff.ExponentialBackOff
	maxOutage time.Duration
	request   Request

	firstFailure     time.Time
	failures, billed int
	// giveUp is nil until the server seems to be down, and then the request's.
	giveUp <-chan struct{}
}

func (c *Client) newRetryPolicy(req Request) *retryPolicy {
	waits := backoff.NewExponentialBackOff()
	waits.InitialInterval, waits.Multiplier, waits.MaxInterval = c.firstBackoff, 2, maxBackoff
	return &retryPolicy{waits: waits, maxOutage: c.maxOutage, request: req}
}

// next counts a failure that may pass. It returns the wait before another attempt, or why there is to be none.
func (p *retryPolicy) next(f *attemptError) (time.Duration, error) {
	if p.failures++; p.failures == 1 {
		p.firstFailure = time.Now()
	}
	if f.billed {
		p.billed++
	}
	asked, _ := retryAfter(f.header, time.Now())
	if p.failures >= attemptsBeforeDown && asked == 0 {
		// The server keeps failing, and does not say when to come back.
		p.giveUp = p.request.GiveUp
	}
	longest := maxRetryAfter
	if p.request.HasFallback {
		longest = maxWaitBeforeFallback
	}
	switch {
	case asked > longest:
		return 0, fmt.Errorf("the server asks for a wait of more than %s", longest)
	case time.Since(p.firstFailure) > p.maxOutage, p.billed >= maxBilledFailures, p.request.HasFallback && p.failures >= attemptsBeforeFallback:
		return 0, fmt.Errorf("gave up after %d attempts", p.failures)
	}
	return max(asked, p.waits.NextBackOff()), nil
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
