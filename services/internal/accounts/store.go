// Package accounts keeps tenants, users, tokens and settings, and decides who a caller is and for whom they act.
package accounts

import (
	"context"

	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
)

// A Store reads and writes accounts.
type Store struct {
	db       *postgres.DB
	settings *postgres.Lookup[struct{}, dbgen.Setting]
}

// New returns a store on db.
func New(db *postgres.DB) *Store {
	return &Store{db, postgres.NewLookup(func(ctx context.Context, _ []struct{}) (dbgen.Setting, error) { return db.Queries.GetSettings(ctx) })}
}
