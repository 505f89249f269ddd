package postgres

import (
	"context"
	"sync"
	"time"
)

// lookupStall is how long a query may hold up the next. One that went to a dead connection can hang for minutes.
const lookupStall = time.Second

// A Lookup answers the questions that many goroutines ask at the same time with one query, as when a burst's runs all
// read the settings. It is no cache: each answer is from a query that began after its question.
type Lookup[Key, Answer any] struct {
	query func(context.Context, []Key) (Answer, error)

	mu sync.Mutex
	// next gathers the questions for the query after the one under way.
	next *round[Key, Answer]
	busy bool
}

type round[Key, Answer any] struct {
	ctx  context.Context
	keys []Key
	// giveUp is called once nobody is waiting any more.
	giveUp  context.CancelFunc
	waiting int

	done   chan struct{}
	answer Answer
	err    error
}

// NewLookup returns a lookup whose query answers for all of the keys that it is given.
func NewLookup[Key, Answer any](query func(context.Context, []Key) (Answer, error)) *Lookup[Key, Answer] {
	return &Lookup[Key, Answer]{query: query}
}

// Ask returns the answer to a query that had the key among others. They share it, so it must not be changed.
func (l *Lookup[Key, Answer]) Ask(ctx context.Context, key Key) (answer Answer, err error) {
	r := l.join(key)
	defer l.leave(r)
	select {
	case <-r.done:
		return r.answer, r.err
	case <-ctx.Done():
		return answer, ctx.Err()
	}
}

func (l *Lookup[Key, Answer]) join(key Key) *round[Key, Answer] {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.next == nil || l.next.waiting == 0 {
		l.next = &round[Key, Answer]{done: make(chan struct{})}
		l.next.ctx, l.next.giveUp = context.WithCancel(context.Background())
	}
	l.next.keys, l.next.waiting = append(l.next.keys, key), l.next.waiting+1
	if !l.busy {
		l.busy = true
		go l.serve()
	}
	return l.next
}

func (l *Lookup[Key, Answer]) leave(r *round[Key, Answer]) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if r.waiting--; r.waiting == 0 {
		r.giveUp()
	}
}

func (l *Lookup[Key, Answer]) serve() {
	for {
		l.mu.Lock()
		r := l.next
		l.next, l.busy = nil, r != nil
		l.mu.Unlock()
		if r == nil {
			return
		}
		go func() {
			r.answer, r.err = l.query(r.ctx, r.keys)
			close(r.done)
		}()
		select {
		case <-r.done:
		case <-time.After(lookupStall):
		}
	}
}
