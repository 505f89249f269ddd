// Package dispatch turns due slots into runs, ahead of time for a burst, and takes runs from the outbox.
package dispatch

import (
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/scheduling"
)

// A Store does the dispatcher's reads and writes.
type Store struct {
	db   *postgres.DB
	runs *scheduling.Store
}

// New returns a store on db.
func New(db *postgres.DB, runs *scheduling.Store) *Store { return &Store{db, runs} }
