package telemetry

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestTheCountersThatAlertsReadStartAtZero(t *testing.T) {
	t.Parallel()
	metrics, _, err := Start(t.Context(), "test", "0", slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	served := httptest.NewRecorder()
	metrics.ServeHTTP(served, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/metrics", nil))
	for _, want := range []string{
		`belfry_runs_ended_total{error_class="stuck",skip_reason="",status="FAILED"} 0`,
		`belfry_runs_ended_total{error_class="executor_error",skip_reason="",status="FAILED"} 0`,
		`belfry_runs_ended_total{error_class="sandbox_wake_failed",skip_reason="",status="FAILED"} 0`,
		`belfry_delivery_attempts_total{kind="email",result="error"} 0`,
		`belfry_delivery_attempts_total{kind="telegram",result="error"} 0`,
		`belfry_delivery_attempts_total{kind="discord",result="error"} 0`,
		`belfry_delivery_attempts_total{kind="teams",result="error"} 0`,
		`belfry_delivery_attempts_total{kind="ntfy",result="error"} 0`,
	} {
		if !strings.Contains(served.Body.String(), want) {
			t.Errorf("%s is not in:\n%s", want, served.Body)
		}
	}
}
