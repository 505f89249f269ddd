package keyring

import (
	"context"
	"errors"
	"slices"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/changes"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
	"github.com/belfry-scheduler/belfry/services/internal/vault"
)

// An Editor changes the ring. Each of its steps leaves every value readable, and may be repeated after a crash.
type Editor struct{ db *postgres.DB }

// Edit calls change with the deployment's only Editor, or refuses if another process has it.
func Edit(ctx context.Context, db *postgres.DB, change func(Editor) error) error {
	return db.Exclusively(ctx, "a change of the key", func() error { return change(Editor{db}) })
}

// Rotate makes next the key that seals, and seals every value anew with it. The present key goes on opening the ring
// until it is retired. If neither key is the database's, Rotate refuses, unless lost says to start a new ring.
func (e Editor) Rotate(ctx context.Context, present, next vault.Ring, lost bool) (Report, error) {
	ring, err := postgres.TxValue(ctx, e.db, func(q *dbgen.Queries) (vault.Ring, error) {
		before, err := load(ctx, q, present.With(next))
		if err != nil && (!lost || !errors.Is(err, vault.ErrWrongKey)) {
			return nil, err
		}
		copies, err := q.GetKeyring(ctx)
		if err != nil {
			return nil, err
		}
		openers := before.Openers(copies)
		if len(openers) == 0 {
			openers = present
		}
		ring := next.With(before, present)
		return ring, save(ctx, q, ring.Wrap(next.With(openers)), vocab.WasRotated)
	})
	if err != nil {
		return Report{}, err
	}
	return e.reseal(ctx, ring)
}

// Retire leaves newest as the only key that opens anything. It first finishes a rotation that was cut short.
func (e Editor) Retire(ctx context.Context, newest vault.Ring) (Report, error) {
	ring, err := load(ctx, e.db.Queries, newest)
	switch {
	case err != nil:
		return Report{}, err
	case len(newest) == 0:
		return Report{}, vault.ErrNoKey
	case !slices.Equal(ring.Newest(), newest):
		return Report{}, fault.Conflict("this is the old key: give the new one to every service, and then to this command")
	}
	report, err := e.reseal(ctx, ring)
	if err != nil {
		return report, err
	}
	return report, e.db.Tx(ctx, func(q *dbgen.Queries) error { return save(ctx, q, ring.Wrap(newest), vocab.WasRetired) })
}

func save(ctx context.Context, q *dbgen.Queries, copies [][]byte, verb string) error {
	if err := q.SetKeyring(ctx, copies); err != nil {
		return err
	}
	return changes.Record(ctx, q, changes.Change{Kind: vocab.OfKey, Verb: verb, Name: "the key of secrets", Readers: changes.Operators})
}

// reseal takes one row at a time, so that it holds up no service for longer than one update.
func (e Editor) reseal(ctx context.Context, ring vault.Ring) (Report, error) {
	return walk(ctx, e.db.Queries, ring, func(value dbgen.ListSealedRow, plain []byte) error {
		if _, err := ring.Newest().Open(value.Purpose, value.Sealed); err == nil {
			return nil
		}
		return e.db.Queries.ReplaceSealed(ctx, dbgen.ReplaceSealedParams{Place: value.Place, ID: value.ID, Old: value.Sealed, New: ring.Seal(value.Purpose, plain)})
	})
}
