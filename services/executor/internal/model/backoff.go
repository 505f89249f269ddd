package model

import (
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"
)

const (
	maxAttempts   = 6
	firstBackoff  = 500 * time.Millisecond
	maxRetryAfter = 10 * time.Minute
)

// backoff doubles with each attempt. Half of it is random, so that runs of the
// same slot do not come back together.
func backoff(first time.Duration, attempt int) time.Duration {
	ceiling := first << (attempt - 1)
	return ceiling - rand.N(ceiling/2)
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
