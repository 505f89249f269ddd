package dispatcher

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/scheduling"
)

// recheckInterval is how soon a sweeper looks again at a lease that has lapsed, but that it may not act on yet.
const recheckInterval = 500 * time.Millisecond

// A sweeper fails the runs that are stuck. JetStream cannot be left to notice:
// a message expires without a signal, and a redelivery needs a waiting executor.
type sweeper struct {
	*dispatcher

	// mu lets one sweep go on at a time.
	mu sync.Mutex
	// servedUntil has, for each route, the end of the latest lease of an executor that took its runs.
	servedUntil map[string]time.Time
	// failed and wait are the results of the sweep under way.
	failed int
	wait   time.Duration
}

func (s *sweeper) pass(ctx context.Context) (time.Duration, error) {
	_, wait, err := s.sweep(ctx)
	return wait, err
}

// sweep returns how many runs it failed, and how long it may be until the next sweep.
func (s *sweeper) sweep(ctx context.Context) (failed int, wait time.Duration, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now, err := s.observe(ctx)
	if err != nil {
		return 0, 0, err
	}
	s.failed, s.wait = 0, s.SweepInterval
	err = errors.Join(
		s.store.Scheduling.Reroute(ctx, batch),
		s.fail(func() (int, error) { return s.store.Scheduling.FailUnapproved(ctx, batch) }),
		s.sweepRunning(ctx, now),
		s.sweepQueued(ctx, now),
	)
	if s.failed > 0 {
		s.log.Warn("failed stuck runs", "runs", s.failed)
	}
	return s.failed, s.wait, err
}

// fail calls failBatch until a batch is not full.
func (s *sweeper) fail(failBatch func() (int, error)) error {
	for {
		failed, err := failBatch()
		if s.failed += failed; err != nil || failed < batch {
			return err
		}
	}
}

// sweepRunning fails the runs of executors that have been heard neither in PostgreSQL nor in NATS for a whole lease.
func (s *sweeper) sweepRunning(ctx context.Context, now time.Time) error {
	holders, err := s.store.Scheduling.LeaseHolders(ctx)
	if err != nil {
		return err
	}
	for _, holder := range holders {
		s.wait = min(s.wait, max(holder.ExpiresAt.Sub(now), recheckInterval))
		expiredBy, silent, err := s.silent(ctx, holder.NodeID, holder.Lease, holder.ExpiresAt)
		if silent {
			err = s.fail(func() (int, error) { return s.store.Scheduling.FailLapsed(ctx, holder, expiredBy, batch) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// silent reports whether a node has let a lease that ends at expiresAt lapse in watched
// time, and has sent no heartbeat either. The same goes for any lease that ended by expiredBy.
func (s *sweeper) silent(ctx context.Context, node string, lease time.Duration, expiresAt time.Time) (expiredBy time.Time, silent bool, err error) {
	renewedBy, watched := s.watch.ago(lease)
	if expiredBy = renewedBy.Add(lease); !watched || expiresAt.After(expiredBy) {
		return expiredBy, false, nil
	}
	heard, err := s.bus.Heard(ctx, node)
	return expiredBy, err == nil && !heard, err
}

// sweepQueued fails the runs for which there is no executor. Those that wait for a busy one go on waiting.
func (s *sweeper) sweepQueued(ctx context.Context, now time.Time) error {
	nodes, err := s.store.Scheduling.NodeLeases(ctx)
	if err != nil {
		return err
	}
	for _, node := range nodes {
		for _, route := range node.Routes {
			if !node.Draining && node.LeaseExpiresAt.After(s.servedUntil[route]) {
				s.servedUntil[route] = node.LeaseExpiresAt
			}
		}
	}
	queues, err := s.store.Scheduling.OverdueQueues(ctx, s.QueueTTL)
	for _, queue := range queues {
		if queue.Lane == "" {
			err = errors.Join(err, s.sweepRoute(ctx, queue, now))
		} else {
			err = errors.Join(err, s.sweepQueue(ctx, queue, nodes))
		}
	}
	return err
}

func (s *sweeper) sweepRoute(ctx context.Context, queue scheduling.Queue, now time.Time) error {
	servedUntil := s.servedUntil[queue.Route]
	since, watched := s.watch.ago(s.QueueTTL)
	switch {
	case servedUntil.After(now):
		return s.store.Scheduling.ReportLate(ctx, queue, s.QueueTTL)
	case !watched || servedUntil.After(since):
		// The executor may only be restarting, perhaps with this dispatcher.
		return nil
	}
	outcome := core.Failure(vocab.ClassStuck, "No executor took the run within %s. Check that one is up, and serves %s.", s.QueueTTL, queue.Route)
	return s.fail(func() (int, error) { return s.store.Scheduling.FailQueued(ctx, queue, s.QueueTTL, outcome, batch) })
}

func (s *sweeper) sweepQueue(ctx context.Context, queue scheduling.Queue, nodes []scheduling.NodeLease) error {
	if i := slices.IndexFunc(nodes, func(node scheduling.NodeLease) bool { return node.ID == queue.Lane }); i >= 0 {
		if _, silent, err := s.silent(ctx, queue.Lane, nodes[i].Lease, nodes[i].LeaseExpiresAt); err != nil {
			return err
		} else if !silent {
			return s.store.Scheduling.ReportLate(ctx, queue, s.QueueTTL)
		}
	}
	outcome := core.Failure(vocab.ClassStuck, "The node %s stopped answering before it started the run.", queue.Lane)
	return s.fail(func() (int, error) { return s.store.Scheduling.FailQueued(ctx, queue, 0, outcome, batch) })
}
