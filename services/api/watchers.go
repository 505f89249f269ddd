package api

import (
	"context"
	"sync"

	"github.com/google/uuid"

	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/loop"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
)

const maxStreamsPerUser = 1000

// watchers wakes the streams of a session that has changed.
type watchers struct {
	closing <-chan struct{}

	mu        sync.Mutex
	bySession map[string]map[loop.Wakeup]bool
	byUser    map[uuid.UUID]int
}

// newWatchers returns watchers whose streams end with ctx.
func newWatchers(ctx context.Context) *watchers {
	return &watchers{closing: ctx.Done(), bySession: map[string]map[loop.Wakeup]bool{}, byUser: map[uuid.UUID]int{}}
}

func (w *watchers) heard(_ postgres.Topic, session string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for wakeup := range w.bySession[session] {
		wakeup.Wake()
	}
}

// watch returns a wake-up for the changes of a session. The caller must call stop.
func (w *watchers) watch(user, id uuid.UUID) (changed loop.Wakeup, stop func(), err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.byUser[user] >= maxStreamsPerUser {
		return nil, nil, fault.TooMany("a user may follow at most %d sessions at once", maxStreamsPerUser)
	}
	session, wakeup := id.String(), loop.NewWakeup()
	if w.bySession[session] == nil {
		w.bySession[session] = map[loop.Wakeup]bool{}
	}
	w.bySession[session][wakeup] = true
	w.byUser[user]++
	return wakeup, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.byUser[user]--
		if delete(w.bySession[session], wakeup); len(w.bySession[session]) == 0 {
			delete(w.bySession, session)
		}
	}, nil
}
