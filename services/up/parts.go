package up

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	healthpb "google.golang.org/grpc/health/grpc_health_v1"

	"github.com/belfry-scheduler/belfry/services/internal/rpc"
)

// parts are the servers and services that have been started.
type parts struct {
	// ctx ends when Belfry is to stop, which includes when any part has.
	ctx    context.Context
	cancel context.CancelFunc
	stops  []func() error
	// addresses are those of the services whose health ready checks. They are set once every service is up.
	addresses atomic.Pointer[map[string]string]
}

func newParts(ctx context.Context) *parts {
	p := &parts{}
	p.ctx, p.cancel = context.WithCancel(ctx)
	return p
}

// start runs a service, and returns what it reports once it is up. It returns
// the zero value if Belfry is to stop first.
func start[T any](p *parts, name string, run func(ctx context.Context, started func(T)) error) (report T) {
	if p.ctx.Err() != nil {
		return report
	}
	started := make(chan T, 1)
	p.maintain(name, func(ctx context.Context) error { return run(ctx, func(report T) { started <- report }) })
	select {
	case report = <-started:
	case <-p.ctx.Done():
	}
	return report
}

// maintain runs a part until its turn to stop. If it ends before that, Belfry stops.
func (p *parts) maintain(name string, run func(context.Context) error) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(p.ctx))
	done := make(chan struct{})
	var err error
	go func() {
		defer p.cancel()
		defer close(done)
		err = run(ctx)
	}()
	p.stops = append(p.stops, func() error {
		cancel()
		if <-done; err != nil && !errors.Is(err, context.Canceled) {
			return fmt.Errorf("%s: %w", name, err)
		}
		return nil
	})
}

// stop stops the parts, the last one first.
func (p *parts) stop() error {
	p.cancel()
	var errs []error
	for _, stop := range slices.Backward(p.stops) {
		errs = append(errs, stop())
	}
	return errors.Join(errs...)
}

func (p *parts) ready(ctx context.Context) error {
	addresses := p.addresses.Load()
	switch {
	case p.ctx.Err() != nil:
		return errors.New("shutting down")
	case addresses == nil:
		return rpc.ErrStarting
	}
	for name, addr := range *addresses {
		if !serving(ctx, addr) {
			return fmt.Errorf("the %s is not ready", name)
		}
	}
	return nil
}

func serving(ctx context.Context, addr string) bool {
	conn, err := rpc.Dial(addr, nil)
	if err != nil {
		return false
	}
	defer conn.Close()
	answer, _ := healthpb.NewHealthClient(conn).Check(ctx, &healthpb.HealthCheckRequest{})
	return answer.GetStatus() == healthpb.HealthCheckResponse_SERVING
}
