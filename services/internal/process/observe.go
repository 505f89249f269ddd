package process

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/telemetry"
)

const flushTimeout = 5 * time.Second

var metricsPorts = map[string]int{"api": 9096, "dispatcher": 9097, "executor": 9098, "notifier": 9099, "up": 9098}

// Observing is the flags of a server's log, metrics and probes.
type Observing struct {
	Logging
	Metrics string `placeholder:"ADDR" help:"Where to serve /metrics, /healthz and /readyz, in plain HTTP; or off. Default: 127.0.0.1, from port 9096 (api) to 9099 (notifier)."`
}

// Observe calls run with a log and with the function by which it says whether it
// is ready. The probes answer from the start, while the service waits for its servers.
func (o Observing) Observe(ctx context.Context, service string, run func(log *slog.Logger, setReady func(bool)) error) error {
	log := o.Logger()
	metrics, flush, err := telemetry.Start(ctx, "belfry-"+service, Version(), log)
	if err != nil {
		return fault.Invalid("the OTEL_ variables", "%v", err)
	}
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), flushTimeout)
		defer cancel()
		if err := flush(ctx); err != nil {
			log.Warn("the last spans were not sent", "error", err)
		}
	}()

	state := &probes{stopping: ctx.Done()}
	if o.Metrics == "off" {
		return run(log, state.setReady)
	}
	switch listener, err := net.Listen("tcp", cmp.Or(o.Metrics, fmt.Sprint("127.0.0.1:", metricsPorts[service]))); {
	case err != nil && o.Metrics != "":
		return fault.Invalid("--metrics", "%v", err)
	case err != nil:
		// A second copy on one machine is no reason to refuse to start.
		log.Warn("no metrics are served: give --metrics another address", "error", err)
	default:
		server := &http.Server{Handler: state.handler(metrics), ReadHeaderTimeout: 10 * time.Second}
		defer server.Close()
		go func() { _ = server.Serve(listener) }()
		log.Info("serving metrics", "address", listener.Addr().String())
	}
	return run(log, state.setReady)
}
