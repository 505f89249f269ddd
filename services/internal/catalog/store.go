// Package catalog keeps what tasks refer to: groups, secrets, skills, calendars, integrations, models, plugins and their handlers.
package catalog

import (
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
)

// A Store reads and writes the catalog.
type Store struct{ db *postgres.DB }

// New returns a store on db.
func New(db *postgres.DB) *Store { return &Store{db} }
