package gateway

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/telemetry"
)

func TestATriggerFollowsItsCallersTrace(t *testing.T) {
	t.Parallel()
	const parent = "00-11111111111111111111111111111111-2222222222222222-01"
	var got string
	cfg := Config{Trigger: func(ctx context.Context, _ string, _ []byte, _ string) (*pb.RunTaskNowResponse, error) {
		got = telemetry.Parent(ctx)
		return &pb.RunTaskNowResponse{}, nil
	}}
	r := httptest.NewRequestWithContext(t.Context(), http.MethodPost, TriggerPath+"secret", nil)
	r.Header.Set(telemetry.Header, parent)
	if cfg.trigger(httptest.NewRecorder(), r); got != parent {
		t.Errorf("the run's parent is %q", got)
	}
}
