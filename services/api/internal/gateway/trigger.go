package gateway

import (
	"errors"
	"net/http"
	"strings"

	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/telemetry"
	"github.com/belfry-scheduler/belfry/services/internal/text"
)

const (
	// TriggerPath is followed by a trigger's secret.
	TriggerPath = "/api/triggers/"

	maxTriggerBytes = 1 << 20
)

// trigger needs no token, because its URL is the secret. So that URL must reach no log.
func (cfg Config) trigger(w http.ResponseWriter, r *http.Request) {
	body, err := readBody(w, r, maxTriggerBytes)
	if err != nil {
		writeError(w, err)
		return
	}
	ctx := telemetry.Under(r.Context(), r.Header.Get(telemetry.Header))
	answer, err := cfg.Trigger(ctx, strings.TrimPrefix(r.URL.Path, TriggerPath), body, text.Clean(r.Header.Get("Idempotency-Key")))
	if err == nil {
		err = writeMessage(w, answer)
	} else if _, refusal := errors.AsType[*fault.Error](err); !refusal {
		cfg.Log.Error("a trigger failed", "error", err)
	}
	if err != nil {
		writeError(w, err)
	}
}
