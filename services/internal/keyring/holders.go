package keyring

import (
	"context"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/loop"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
	"github.com/belfry-scheduler/belfry/services/internal/vault"
)

const (
	announceInterval = 10 * time.Second
	proofPurpose     = "key holder"
)

// Announce keeps the database told which key a service is given, until stop is called.
func Announce(ctx context.Context, db *postgres.DB, key vault.Key, service string) (stop func()) {
	host, _ := os.Hostname() // The name only helps a person to find the service.
	holder := dbgen.NoteKeyHolderParams{ID: postgres.NewID(), Name: "the " + service + " on " + host, Lifetime: 3 * announceInterval}
	announcing, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		loop.Run(announcing, db.Log, "announcing the key", nil, func(ctx context.Context) (time.Duration, error) {
			given, err := key.Ring()
			if err != nil || len(given) == 0 {
				return announceInterval, err
			}
			holder.Proof = given.Seal(proofPurpose, nil)
			return loop.NextBeat(announceInterval), db.Queries.NoteKeyHolder(ctx, holder)
		})
	})
	return func() {
		cancel()
		running.Wait()
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = db.Queries.DeleteKeyHolder(ctx, holder.ID) // Else the row expires.
	}
}

// CheckHolders refuses while a running service is given an older key of the ring than newest, since retiring that would lock it out.
func (e Editor) CheckHolders(ctx context.Context, newest vault.Ring) error {
	ring, err := load(ctx, e.db.Queries, newest)
	if err != nil || !slices.Equal(ring.Newest(), newest) {
		return err // Retire refuses a key that is not the newest.
	}
	holders, err := e.db.Queries.ListKeyHolders(ctx)
	var behind []string
	for _, holder := range holders {
		_, unknown := ring.Open(proofPurpose, holder.Proof)
		if _, older := newest.Open(proofPurpose, holder.Proof); unknown == nil && older != nil {
			behind = append(behind, holder.Name)
		}
	}
	if len(behind) > 0 {
		return fault.Conflict("an old key is still given to %s: replace it there, and allow %s for that to show",
			strings.Join(behind, ", "), 3*announceInterval)
	}
	return err
}
