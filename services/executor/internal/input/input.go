// Package input gathers what a task lists before its work starts, and tells whether any of it has changed.
package input

import (
	"context"
	"crypto/sha256"
	"encoding/hex"

	"github.com/belfry-scheduler/belfry/services/internal/core"
)

// MaxBytes bounds one input.
const MaxBytes = 10 << 20

// A Source is one input of a task.
type Source interface {
	// Gather reads the input. last is the task's baseline without its content, and is zero if there is none.
	// A source that learns that nothing has changed may return last. If the answer's Digest is empty, it is computed from the content.
	Gather(ctx context.Context, last core.Snapshot) (core.Snapshot, error)
}

func digest(parts ...[]byte) string {
	hash := sha256.New()
	for _, part := range parts {
		hash.Write(part)
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}
