// Package db holds Belfry's schema. A released migration is never edited.
package db

import "embed"

// Migrations are the goose migrations, under "migrations".
//
//go:embed migrations/*.sql
var Migrations embed.FS
