// Package catalog keeps what tasks refer to: groups, secrets, skills, calendars, integrations, models, plugins and their handlers.
package catalog

import (
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
)

// A Store reads and writes the catalog.
type Store struct{ db *postgres.DB }

// New returns a store on db.
func New(db *postgres.DB) *Store { return &Store{db} }

// decodeAll decodes each row of a query, and stops at the first that cannot be read.
func decodeAll[Row, Item any](rows []Row, decode func(Row) (Item, error)) ([]Item, error) {
	var items []Item
	for _, row := range rows {
		item, err := decode(row)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, nil
}
