// Package keyring keeps the keys that seal secrets in the database, and changes them while services run.
//
// Until the first rotation, the key that services are given is the only one. After it, the database holds
// the ring of all keys, in one copy for each key that services may be given. A service that still has the
// old key therefore finds the new one there, until the old key is retired. No key ever leaves the
// ring, so a value that was sealed while a rotation passed it still opens.
package keyring

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/google/uuid"

	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
	"github.com/belfry-scheduler/belfry/services/internal/vault"
)

// pageSize is how many sealed values are read at a time.
const pageSize = 100

// Open returns a service's vault, and waits for the database if that is away.
// It logs a key that is wrong, but does not fail for one, since most work needs no key.
func Open(ctx context.Context, db *postgres.DB, key vault.Key, log *slog.Logger) (vault.Vault, error) {
	given, err := key.Ring()
	if err != nil {
		return vault.Vault{}, err
	}
	ring, err := postgres.TxValue(ctx, db.RidingOutOutages(ctx), func(q *dbgen.Queries) (vault.Ring, error) { return load(ctx, q, given) })
	switch {
	case errors.Is(err, vault.ErrWrongKey), errors.Is(err, vault.ErrNoKey):
		log.Error("secrets, channels and apps will not work", "error", err)
	case err != nil:
		return vault.Vault{}, err
	case !slices.Equal(ring.Newest(), given):
		log.Warn("the key of secrets has been rotated: give this service the new one before the old one is retired")
	}
	return vault.New(given, func(ctx context.Context, known vault.Ring) (vault.Ring, error) {
		// A rotation may have replaced the key's file. If that cannot be read now, the known keys may still do.
		now, _ := key.Ring()
		return load(ctx, db.Aside, known.With(now))
	}), nil
}

// load returns the database's ring, which one of the known keys must open.
func load(ctx context.Context, q *dbgen.Queries, known vault.Ring) (vault.Ring, error) {
	// In this order, a first rotation between the two queries cannot make a right key look wrong.
	oldest, err := q.ListSealed(ctx, uuid.Nil, "", pageSize)
	if err != nil {
		return nil, fmt.Errorf("reading the keyring: %w", err)
	}
	copies, err := q.GetKeyring(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading the keyring: %w", err)
	}
	if ring, ok := known.Unwrap(copies); ok {
		return ring, nil
	}
	// Before the first rotation, a key is right if it opens something, or if nothing is sealed yet.
	opens := func(value dbgen.ListSealedRow) bool {
		_, err := known.Open(value.Purpose, value.Sealed)
		return err == nil
	}
	switch {
	case len(copies) == 0 && (len(oldest) == 0 || slices.ContainsFunc(oldest, opens)):
		return known, nil
	case len(known) == 0:
		return nil, vault.ErrNoKey
	}
	return nil, vault.ErrWrongKey
}

// A Report says what became of the sealed values.
type Report struct {
	// Readable is how many of them open.
	Readable int
	// Unreadable describes those that no key opens.
	Unreadable []string
}

// walk opens every sealed value, and passes those that it can read to visit.
func walk(ctx context.Context, q *dbgen.Queries, ring vault.Ring, visit func(value dbgen.ListSealedRow, plain []byte) error) (report Report, err error) {
	for last := (dbgen.ListSealedRow{}); ; {
		page, err := q.ListSealed(ctx, last.ID, last.Place, pageSize)
		if err != nil || len(page) == 0 {
			return report, err
		}
		for _, value := range page {
			last = value
			plain, err := ring.Open(value.Purpose, value.Sealed)
			if err != nil {
				report.Unreadable = append(report.Unreadable, value.Description)
				continue
			}
			if err := visit(value, plain); err != nil {
				return report, err
			}
			report.Readable++
		}
	}
}

// A Status is what Check found.
type Status struct {
	Report
	// Outdated is whether the given key has a successor.
	Outdated bool
	// Unretired is whether more than one key opens the ring.
	Unretired bool
}

// ErrUnchecked matches the error of a Check that could not connect.
var ErrUnchecked = errors.New("not checked")

// Check opens every sealed value of a database as a service with the given key would, and changes nothing.
func Check(ctx context.Context, url string, given vault.Ring) (status Status, err error) {
	connected := false
	err = postgres.Inspect(ctx, url, func(q *dbgen.Queries) (err error) {
		connected = true
		status, err = check(ctx, q, given)
		return err
	})
	if !connected {
		err = fmt.Errorf("%w: %w", ErrUnchecked, err)
	}
	return status, err
}

func check(ctx context.Context, q *dbgen.Queries, given vault.Ring) (Status, error) {
	ring, err := load(ctx, q, given)
	if err != nil {
		return Status{}, err
	}
	copies, err := q.GetKeyring(ctx)
	if err != nil {
		return Status{}, err
	}
	report, err := walk(ctx, q, ring, func(dbgen.ListSealedRow, []byte) error { return nil })
	return Status{Report: report, Outdated: !slices.Equal(ring.Newest(), given), Unretired: len(copies) > 1}, err
}
