// Package vault seals what must not be readable from the database alone.
package vault

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/belfry-scheduler/belfry/services/internal/fault"
)

// Why a vault refuses. Both are fit for a caller of the API to read.
var (
	ErrNoKey = fault.Conflict("this server has no key for secrets: " +
		"give every api, executor and notifier the same --secret-key (BELFRY_SECRET_KEY) or --secret-key-file")
	ErrWrongKey = fault.Conflict("this server's key is not the one that secrets were stored with, or one was altered: " +
		"set --secret-key (BELFRY_SECRET_KEY) or --secret-key-file to that key")
)

// A Lookup returns the ring that is in use now, given the keys that are already known.
type Lookup func(ctx context.Context, known Ring) (Ring, error)

// A Vault seals and opens with a ring that another process may rotate at any time. The zero Vault has no key, and refuses with ErrNoKey.
type Vault struct {
	known  *atomic.Pointer[Ring]
	lookup Lookup
	// fitted is whether a lookup has succeeded.
	fitted *atomic.Bool
}

// New returns a vault that starts with the given keys.
func New(given Ring, lookup Lookup) Vault {
	if len(given) == 0 {
		return Vault{}
	}
	v := Vault{&atomic.Pointer[Ring]{}, lookup, &atomic.Bool{}}
	v.known.Store(&given)
	return v
}

// Seal encrypts plain with the newest key, as [Ring.Seal] does.
func (v Vault) Seal(ctx context.Context, purpose string, plain []byte) ([]byte, error) {
	ring, err := v.refresh(ctx)
	if err != nil {
		return nil, err
	}
	return ring.Seal(purpose, plain), nil
}

// Open returns what was sealed for this purpose. It looks for a newer key only if no known one fits.
func (v Vault) Open(ctx context.Context, purpose string, sealed []byte) ([]byte, error) {
	if v.known != nil {
		if plain, err := v.known.Load().Open(purpose, sealed); !errors.Is(err, ErrWrongKey) {
			return plain, err
		}
	}
	ring, err := v.refresh(ctx)
	if err != nil {
		return nil, err
	}
	return ring.Open(purpose, sealed)
}

// CheckKey fails for as long as the vault has a key that has never fitted. Having none is a choice, and passes.
func (v Vault) CheckKey(ctx context.Context) error {
	if v.known == nil || v.fitted.Load() {
		return nil
	}
	_, err := v.refresh(ctx)
	return err
}

func (v Vault) refresh(ctx context.Context) (Ring, error) {
	if v.known == nil {
		return nil, ErrNoKey
	}
	ring, err := v.lookup(ctx, *v.known.Load())
	if err == nil {
		v.known.Store(&ring)
		v.fitted.Store(true)
	}
	return ring, err
}
