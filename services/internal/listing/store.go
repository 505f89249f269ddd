// Package listing reads tasks, runs and executors as the API shows them. It takes no lock and changes nothing.
package listing

import (
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
)

// A Store reads tasks, runs and executors.
type Store struct{ db *postgres.DB }

// New returns a store on db.
func New(db *postgres.DB) *Store { return &Store{db} }
