// Package monitors follows jobs that run elsewhere. The dispatcher gives each of a monitor's slots a run that waits for a ping,
// and this package ends that run: with what the job reports, or when its time is up.
package monitors

import (
	"context"

	"github.com/google/uuid"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/accounts"
	"github.com/belfry-scheduler/belfry/services/internal/changes"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
	"github.com/belfry-scheduler/belfry/services/internal/scheduling"
)

// A Store records pings, and their absence.
type Store struct {
	db         *postgres.DB
	scheduling *scheduling.Store
}

// New returns a store on db, which ends runs through tasks.
func New(db *postgres.DB, tasks *scheduling.Store) *Store { return &Store{db, tasks} }

// Hooks returns this package's part in the transactions of tasks.
func Hooks() scheduling.Hooks { return scheduling.Hooks{TaskSaved: dropSecret} }

// dropSecret ends the ping URL of a task that is no longer a monitor.
func dropSecret(ctx context.Context, q *dbgen.Queries, task dbgen.Task, before, after *pb.Task) error {
	if before.Monitor == nil || after.Monitor != nil {
		return nil
	}
	return q.ClearPingSecret(ctx, task.ID)
}

// IssueSecret gives one of the caller's monitors a secret for its ping URL, and returns it.
// It returns "" for a task that is no monitor and, without replace, for one that has a secret already.
func (s *Store) IssueSecret(ctx context.Context, who core.Caller, task uuid.UUID, replace bool) (string, error) {
	secret, hash := accounts.NewPingSecret()
	return postgres.TxValue(ctx, s.db, func(q *dbgen.Queries) (string, error) {
		names, err := q.SetPingSecret(ctx, dbgen.SetPingSecretParams{ID: task, OwnerID: who.OwnerID, PingHash: hash, MadeBy: who.ID, Overwrite: replace})
		if err != nil || len(names) == 0 {
			return "", err
		}
		return secret, changes.Record(ctx, q, changes.Change{
			Kind: vocab.OfPingURL, Verb: vocab.WasCreated, ID: task.String(), Name: names[0], Task: task, Readers: changes.Readers{who.OwnerID},
		})
	})
}
