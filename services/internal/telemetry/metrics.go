package telemetry

import (
	"context"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/metric"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
)

// No label names a task or a user, so the number of series does not grow with either.
var (
	meter = otel.Meter(scope)

	lateness = must(meter.Float64Histogram("belfry.run.lateness", metric.WithUnit("s"),
		metric.WithDescription("From a slot, with its jitter, to the start of its first attempt."),
		metric.WithExplicitBucketBoundaries(0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300, 900)))
	outcomes   = must(meter.Int64Counter("belfry.runs.ended", metric.WithDescription("Rows that have reached their last status.")))
	tokens     = must(meter.Int64Counter("belfry.model.tokens", metric.WithDescription("Tokens that models read and wrote.")))
	cost       = must(meter.Float64Counter("belfry.model.cost_usd", metric.WithDescription("What models with a price have cost.")))
	deliveries = must(meter.Int64Counter("belfry.delivery.attempts", metric.WithDescription("Attempts to reach a channel.")))
)

// must is for instruments, which fail only if their name is malformed.
func must[T any](instrument T, err error) T {
	if err != nil {
		panic(err)
	}
	return instrument
}

func labels(namesAndValues ...string) metric.MeasurementOption {
	return metric.WithAttributes(pairs(namesAndValues)...)
}

// startAtZero serves the counters that alerts read before anything has happened, since Prometheus sees no increase in a series' first value.
func startAtZero(ctx context.Context) {
	for _, class := range []string{vocab.ClassStuck, vocab.ClassExecutor, vocab.ClassSandbox} {
		Ended(ctx, map[Outcome]int64{{Status: vocab.Failed, ErrorClass: class}: 0})
	}
	for _, kind := range []string{
		vocab.ChannelWebhook, vocab.ChannelSlack, vocab.ChannelEmail, vocab.ChannelTelegram, vocab.ChannelDiscord, vocab.ChannelTeams, vocab.ChannelNtfy,
	} {
		deliveries.Add(ctx, 0, labels("kind", kind, "result", "ok"))
		deliveries.Add(ctx, 0, labels("kind", kind, "result", "error"))
	}
}

// Started records how late a scheduled run started.
func Started(ctx context.Context, late time.Duration) { lateness.Record(ctx, late.Seconds()) }

// An Outcome is a run's last status, with its error class or skip reason if it has one.
type Outcome struct{ Status, ErrorClass, SkipReason string }

// Ended counts runs by their outcome.
func Ended(ctx context.Context, runs map[Outcome]int64) {
	for o, n := range runs {
		outcomes.Add(ctx, n, labels("status", o.Status, "error_class", o.ErrorClass, "skip_reason", o.SkipReason))
	}
}

// Used counts what a model call used.
func Used(ctx context.Context, model string, input, output int32, usd float64) {
	tokens.Add(ctx, int64(input), labels("model", model, "direction", "input"))
	tokens.Add(ctx, int64(output), labels("model", model, "direction", "output"))
	cost.Add(ctx, usd, labels("model", model))
}

// Delivered counts an attempt at a delivery.
func Delivered(ctx context.Context, kind string, err error) {
	result := "ok"
	if err != nil {
		result = "error"
	}
	deliveries.Add(ctx, 1, labels("kind", kind, "result", result))
}

// A Gauge is a figure that is read when metrics are scraped.
type Gauge struct{ Name, Description string }

// Watch has read called at each scrape, for a value of each gauge in order, until stop is called.
func Watch(read func(context.Context) ([]float64, error), gauges ...Gauge) (stop func()) {
	var instruments []metric.Observable
	for _, g := range gauges {
		instruments = append(instruments, must(meter.Float64ObservableGauge(g.Name, metric.WithDescription(g.Description))))
	}
	registration := must(meter.RegisterCallback(func(ctx context.Context, observer metric.Observer) error {
		ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
		defer cancel()
		// A figure that cannot be read is left out, and the others are still served.
		if values, err := read(ctx); err == nil {
			for i, value := range values {
				observer.ObserveFloat64(instruments[i].(metric.Float64Observable), value)
			}
		}
		return nil
	}, instruments...))
	return func() { _ = registration.Unregister() }
}
