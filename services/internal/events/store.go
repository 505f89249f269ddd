// Package events is the transactional outbox: what an owner should hear of is written in the transaction that finds it.
package events

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/belfry-scheduler/belfry/services/internal/postgres"
)

// A Store reads and writes the outbox.
type Store struct{ db *postgres.DB }

// New returns a store on db.
func New(db *postgres.DB) *Store { return &Store{db} }

// Overdue returns up to batch events that are older than age, and that no notifier has consumed.
func (s *Store) Overdue(ctx context.Context, age time.Duration, batch int32) ([]uuid.UUID, error) {
	return s.db.Queries.OverdueEvents(ctx, age, batch)
}
