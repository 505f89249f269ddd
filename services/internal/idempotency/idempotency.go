// Package idempotency ties a key to the result of the first request that had it.
package idempotency

import (
	"bytes"
	"context"
	"crypto/sha256"
	"time"

	"github.com/google/uuid"
	"google.golang.org/protobuf/proto"

	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
)

const (
	maxKeyBytes = 255
	keepKeys    = 24 * time.Hour
)

// ErrKeyReused refuses a key that came with another request before.
var ErrKeyReused = fault.Conflict("the idempotency key was already used for a different request")

// Remember ties a key to a request's result, and returns the result of the first
// request that had the key, even together with ErrKeyReused. Without a key it returns result.
func Remember(ctx context.Context, q *dbgen.Queries, who core.Caller, scope, key string, request proto.Message, result ...uuid.UUID) ([]uuid.UUID, error) {
	if key == "" {
		return result, nil
	}
	if err := fault.MaxBytes("idempotency_key", key, maxKeyBytes); err != nil {
		return nil, err
	}
	encoded, err := proto.MarshalOptions{Deterministic: true}.Marshal(request)
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256(encoded)
	first, err := q.RememberKey(ctx, dbgen.RememberKeyParams{OwnerID: who.OwnerID, Scope: scope, Key: key, Fingerprint: sum[:], ResultIds: result})
	if err == nil && !bytes.Equal(first.Fingerprint, sum[:]) {
		err = ErrKeyReused
	}
	return first.ResultIds, err
}

// A Store prunes the keys.
type Store struct{ db *postgres.DB }

// New returns a store on db.
func New(db *postgres.DB) *Store { return &Store{db} }

// PruneKeys deletes idempotency keys once no client would still be retrying.
func (s *Store) PruneKeys(ctx context.Context) (int64, error) {
	return postgres.InBatches(func() (int64, error) {
		return s.db.Queries.DeleteOldKeys(ctx, keepKeys, postgres.DeleteBatch)
	})
}
