package process

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"time"
)

// A service checks itself every few seconds. One that has not for staleAfter is not ready, and for stuckAfter is not alive.
const staleAfter, stuckAfter = 20 * time.Second, 2 * time.Minute

// probes answers from a service's last check of itself.
type probes struct {
	// stopping is closed once the process is told to stop.
	stopping <-chan struct{}
	last     atomic.Pointer[check]
}

type check struct {
	ready bool
	at    time.Time
}

func (p *probes) setReady(ready bool) { p.last.Store(&check{ready, time.Now()}) }

func (p *probes) ready() bool {
	select {
	case <-p.stopping:
		return false
	default:
		last := p.last.Load()
		return last != nil && last.ready && time.Since(last.at) < staleAfter
	}
}

// alive holds for a service that still waits for its servers, since a restart would not bring them.
func (p *probes) alive() bool {
	last := p.last.Load()
	return last == nil || time.Since(last.at) < stuckAfter
}

func (p *probes) handler(metrics http.Handler) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", metrics)
	mux.Handle("GET /healthz", answer(p.alive, "stuck"))
	mux.Handle("GET /readyz", answer(p.ready, "not ready"))
	return mux
}

func answer(ok func() bool, otherwise string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if !ok() {
			http.Error(w, otherwise, http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	}
}
