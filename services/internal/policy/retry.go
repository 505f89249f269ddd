package policy

import (
	"time"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
)

// Backoff returns how long to wait before trying a failed run again, or false
// if the failure stands. Retries is how many have been made so far.
func Backoff(retry *pb.Retry, retries int, errorClass string) (time.Duration, bool) {
	switch errorClass {
	case vocab.ClassTaskMissing, vocab.ClassBlocked, vocab.ClassBudgetExceeded, vocab.ClassApprovalExpired:
		// Each is someone's decision, which another attempt would only go around.
		return 0, false
	}
	if retries+1 >= int(retry.GetMaxAttempts()) {
		return 0, false
	}
	wait := time.Duration(retry.GetBackoffSeconds()) * time.Second
	longest := time.Duration(retry.GetMaxBackoffSeconds()) * time.Second
	for range retries {
		wait = min(2*wait, longest)
	}
	return wait, true
}
