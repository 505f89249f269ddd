// Package executor claims runs and does their work. Any number of copies may run at once.
package executor

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/executor/internal/awake"
	"github.com/belfry-scheduler/belfry/services/executor/internal/input"
	"github.com/belfry-scheduler/belfry/services/executor/internal/maintenance"
	"github.com/belfry-scheduler/belfry/services/executor/internal/ram"
	"github.com/belfry-scheduler/belfry/services/executor/internal/runlog"
	"github.com/belfry-scheduler/belfry/services/executor/internal/runner"
	"github.com/belfry-scheduler/belfry/services/internal/bus"
	"github.com/belfry-scheduler/belfry/services/internal/keyring"
	"github.com/belfry-scheduler/belfry/services/internal/loop"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/rpc"
	"github.com/belfry-scheduler/belfry/services/internal/stores"
	"github.com/belfry-scheduler/belfry/services/internal/telemetry"
	"github.com/belfry-scheduler/belfry/services/internal/vault"
)

const batch = 1000

type executor struct {
	Options
	node string
	// instance tells this process from another with the same name.
	instance uuid.UUID

	store   *stores.Stores
	bus     *bus.Bus
	log     *slog.Logger
	vault   vault.Vault
	runLogs *runlog.Recorder
	runners *runner.Registry
	inputs  *input.Gatherer
	jobs    *jobs
	// runStore is the store that runs use, and the executor as it starts. It rides out an outage of the database.
	runStore *stores.Stores
	clock    *awake.Clock
	contact  contact
	cgroup   ram.Cgroup
	health   loop.Health
	// shared is whether several people have the executor between them.
	shared atomic.Bool
	// ended carries jobs whose work is over to the goroutine that records outcomes.
	ended chan *job

	routesChanged, nodeChanged, cancelRequested, pluginsChanged loop.Wakeup

	// burstClaims counts the claims of many runs that are under way, or ended within burstGap.
	burstClaims atomic.Int32
	// intake lasts for as long as the executor takes runs, and drain ends it.
	intake context.Context
	drain  context.CancelFunc
}

// Run executes until ctx ends, and then drains: it takes no more runs, and gives
// those under way DrainTimeout to finish.
func Run(ctx context.Context, cfg Config) error {
	if err := cfg.Validate(); err != nil {
		return err
	}
	if _, err := cfg.Ring(); err != nil {
		return err
	}
	level := &maintenance.Level{}
	log := level.Wrap(cmp.Or(cfg.Log, slog.Default()).With("service", "executor"))
	st, err := stores.Open(ctx, cfg.DatabaseURL, log)
	if err != nil {
		return err
	}
	defer st.DB.Close()
	secrets, err := keyring.Open(ctx, st.DB, cfg.Key, log)
	if err != nil {
		return err
	}
	defer keyring.Announce(ctx, st.DB, cfg.Key, "executor")()
	b, err := bus.Connect(ctx, cfg.NATSURL, cfg.Access, log)
	if err != nil {
		return err
	}
	defer b.Close()

	// Leases, outcomes and the server all go on during the drain, which is after ctx.
	alive, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	runStore := stores.New(st.DB.RidingOutOutages(alive))
	e := &executor{
		Options: cfg.Options, store: st, bus: b, log: log, jobs: newJobs(int(cfg.Slots)), ended: make(chan *job, outcomesPerSlot*cfg.Slots),
		vault: secrets, runStore: runStore, runLogs: runlog.NewRecorder(runStore, log), clock: awake.NewClock(cfg.AckWait), cgroup: ram.Find(os.DirFS("/")),
		routesChanged: loop.NewWakeup(), nodeChanged: loop.NewWakeup(), cancelRequested: loop.NewWakeup(), pluginsChanged: loop.NewWakeup(),
	}
	e.runners = runner.NewRegistry(func() { e.routesChanged.Wake(); e.nodeChanged.Wake() })
	e.intake, e.drain = context.WithCancel(ctx)
	defer e.drain()
	closeRunners, err := e.addRunners(ctx, cfg, level)
	if err != nil {
		return err
	}
	defer closeRunners()

	server, err := rpc.Listen(cfg.GRPC, cfg.Serving, st.Accounts.Authenticate, log)
	if err != nil {
		return err
	}
	e.node, e.instance = cfg.nodeID(server.Addr()), uuid.New()
	defer telemetry.Watch(
		func(context.Context) ([]float64, error) {
			return []float64{float64(e.Slots), float64(e.jobs.busy())}, nil
		},
		telemetry.Gauge{Name: "belfry.executor.slots", Description: "How many runs this executor can work on."},
		telemetry.Gauge{Name: "belfry.executor.busy_slots", Description: "How many it is working on."},
	)()
	pb.RegisterExecutorServiceServer(server, service{executor: e})
	return e.serve(ctx, alive, stop, server, cfg.Started)
}

// serve works until ctx ends, drains, and then ends alive by calling stop.
func (e *executor) serve(ctx, alive context.Context, stop context.CancelFunc, server *rpc.Server, started func(string)) error {
	var background, intake sync.WaitGroup
	var serveErr error
	background.Go(func() {
		wakeups := map[postgres.Topic]loop.Wakeup{postgres.CancelRequested: e.cancelRequested, postgres.PluginsChanged: e.pluginsChanged, postgres.UsersChanged: e.nodeChanged}
		e.store.DB.Listen(alive, func(topic postgres.Topic, _ string) { wakeups[topic].Wake() }, slices.Collect(maps.Keys(wakeups))...)
	})
	if e.serves(vocab.PluginWASM) {
		background.Go(func() { e.keepModules(alive) })
	}
	background.Go(func() { loop.Run(alive, e.log, "renewing leases", e.cancelRequested, e.renewLeases) })
	background.Go(func() { e.recordOutcomes(alive) })
	background.Go(func() { e.cgroup.Watch(alive, e.Slots, e.log) })

	// The server reports readiness, so it starts only once the executor is listed.
	joinErr := loop.Retry(ctx, e.log, "joining the other executors", e.joinNodes)
	background.Go(func() {
		serveErr = server.Serve(alive, e.ready)
		stop()
	})
	if joinErr == nil && started != nil {
		started(server.Addr())
	}
	background.Go(func() { e.keepNode(alive) })
	background.Go(func() { loop.Run(alive, e.log, "sending a heartbeat", nil, e.sendHeartbeat) })
	background.Go(func() { loop.Run(alive, e.log, "enforcing leases", nil, e.enforceLeases) })
	intake.Go(func() { e.takeRuns(e.intake) })

	select {
	case <-ctx.Done():
	case <-alive.Done():
	}
	e.drain()
	intake.Wait()
	e.finishJobs()
	stop()
	e.jobs.waitIdle(context.Background())
	close(e.ended)
	background.Wait()
	return serveErr
}

// finishJobs waits for the runs under way, and then stops those that are left.
func (e *executor) finishJobs() {
	if active := len(e.jobs.list()); active > 0 {
		e.log.Info("waiting for runs to finish", "runs", active, "at_most", e.DrainTimeout)
	}
	wait := func(timeout time.Duration) {
		ctx, cancel := context.WithTimeout(context.Background(), timeout)
		defer cancel()
		e.jobs.waitIdle(ctx)
	}
	wait(e.DrainTimeout)
	for _, job := range e.jobs.list() {
		job.stop(runner.ErrShutdown)
	}
	// If the database stays away for longer, the sweeper will fail these runs anyway.
	wait(e.AckWait)
}

func (e *executor) ready(ctx context.Context) error {
	if e.intake.Err() != nil {
		return errors.New("draining")
	}
	return errors.Join(e.store.DB.Ping(ctx), e.bus.Ping(ctx), e.vault.CheckKey(ctx), e.health.Err())
}
