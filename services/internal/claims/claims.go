// Package claims gives an executor the sole right to a run, and keeps the lease under which that lasts.
package claims

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/sqlc-dev/pqtype"
	"google.golang.org/protobuf/proto"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/listing"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
	"github.com/belfry-scheduler/belfry/services/internal/scheduling"
)

// A Store claims runs and renews their leases.
type Store struct{ db *postgres.DB }

// New returns a store on db.
func New(db *postgres.DB) *Store { return &Store{db} }

// A Claim is a run that one executor alone may work on.
type Claim struct {
	core.RunRef
	TaskID, OwnerID uuid.UUID
	Route           string
	// Input lacks what [Store.LoadInput] adds. Its SessionID is set after an approval too.
	Input core.RunInput
	// ScheduledFor is zero for a manual run.
	ScheduledFor time.Time
	StartedAt    time.Time
	Attempt      int
	TaskDeleted  bool
	// Privileged is whether the owner is, by now, an operator or Belfry itself.
	Privileged bool
	// OwnerEnabled is false if Belfry has been switched off for the owner since the run was queued.
	OwnerEnabled bool
	// Worked is how much of its time limit the run used before it waited for an approval.
	Worked time.Duration
	// Trace is the span that queued the run, if tracing was on.
	Trace string
	task  *pb.Task
	// unreadable is why there is no task.
	unreadable error
	usage      pqtype.NullRawMessage
}

// Task returns the task as it was when the run was queued.
func (c Claim) Task() (*pb.Task, error) { return c.task, c.unreadable }

// Usage returns what the run used before it waited for an approval, or nil.
func (c Claim) Usage() (*pb.Usage, error) { return listing.UsageMessage(c.usage) }

func columns(refs []core.RunRef) ([]uuid.UUID, []int32) {
	return postgres.Map(refs, func(t core.RunRef) uuid.UUID { return t.RunID }), postgres.Map(refs, func(t core.RunRef) int32 { return t.Generation })
}

// ClaimRuns starts up to most of the offered runs that are still queued, the oldest first, under a lease.
// It passes over those that someone else has locked.
func (s *Store) ClaimRuns(ctx context.Context, node string, lease time.Duration, refs []core.RunRef, most int) ([]Claim, error) {
	if most == 0 {
		return nil, nil
	}
	ids, generations := columns(refs)
	rows, err := s.db.ByKey.ClaimRuns(ctx, dbgen.ClaimRunsParams{NodeID: node, Lease: lease, Ids: ids, Generations: generations, Most: int32(most)})
	return postgres.Map(rows, func(r dbgen.ClaimRunsRow) Claim {
		task, unreadable := claimedTask(r)
		return Claim{
			RunRef: core.RunRef{RunID: r.ID, Generation: r.Generation}, TaskID: r.TaskID, OwnerID: r.OwnerID,
			Route: r.Route, Input: core.RunInput{
				Trigger: r.TriggerSource, SessionID: postgres.Value(r.SessionID), DryRun: r.DryRun,
				RootRunID: postgres.Value(r.RootRunID), Params: core.ReadParams(r.Params.RawMessage),
			},
			ScheduledFor: postgres.Value(r.ScheduledFor), StartedAt: postgres.Value(r.StartedAt),
			Attempt: int(r.Attempt), TaskDeleted: r.TaskDeleted, Privileged: r.Privileged, OwnerEnabled: r.EffectivelyEnabled,
			Worked: r.Worked, Trace: r.Trace, task: task, unreadable: unreadable, usage: r.Usage,
		}
	}), err
}

// claimedTask decodes a run's revision. A large one, or one from before migration 27, is stored only as JSON.
func claimedTask(r dbgen.ClaimRunsRow) (*pb.Task, error) {
	task := &pb.Task{}
	if r.BinarySpec == nil {
		return task, postgres.DecodeJSON.Unmarshal([]byte(r.JsonSpec), task)
	}
	return task, proto.UnmarshalOptions{DiscardUnknown: true}.Unmarshal(r.BinarySpec, task)
}

// LoadInput returns all of a claimed run's input. It reads nothing for most kinds of trigger.
func (s *Store) LoadInput(ctx context.Context, claim Claim) (core.RunInput, error) {
	return scheduling.LoadInput(ctx, s.db.Queries, claim.RunID, claim.Input)
}

// Claimable returns those of the offered runs that are still waiting for a claim.
func (s *Store) Claimable(ctx context.Context, refs []core.RunRef) (map[core.RunRef]bool, error) {
	ids, generations := columns(refs)
	rows, err := s.db.ByKey.ClaimableRuns(ctx, ids, generations)
	claimable := make(map[core.RunRef]bool, len(rows))
	for _, row := range rows {
		claimable[core.RunRef{RunID: row.ID, Generation: row.Generation}] = true
	}
	return claimable, err
}

// RenewLeases extends the leases that still hold. Its answer has an entry for
// each of them, which is true if someone asked to cancel the run.
func (s *Store) RenewLeases(ctx context.Context, lease time.Duration, refs []core.RunRef) (map[core.RunRef]bool, error) {
	if len(refs) == 0 {
		return nil, nil
	}
	ids, generations := columns(refs)
	rows, err := s.db.Queries.RenewLeases(ctx, lease, ids, generations)
	held := make(map[core.RunRef]bool, len(rows))
	for _, row := range rows {
		held[core.RunRef{RunID: row.ID, Generation: row.Generation}] = row.CancelRequested
	}
	return held, err
}

// WhileClaimed runs work in a transaction during which the claim holds, or returns ErrClaimLost.
func WhileClaimed(ctx context.Context, db *postgres.DB, ref core.RunRef, work func(*dbgen.Queries) error) error {
	return db.Tx(ctx, func(q *dbgen.Queries) error {
		if _, err := q.HoldClaim(ctx, ref.RunID, ref.Generation); errors.Is(err, pgx.ErrNoRows) {
			return core.ErrClaimLost
		} else if err != nil {
			return err
		}
		return work(q)
	})
}

// WaitingOwners returns the owners who have runs that wait for an executor.
func (s *Store) WaitingOwners(ctx context.Context) ([]uuid.UUID, error) {
	return s.db.Queries.WaitingOwners(ctx)
}

// WaitingRuns returns up to most of the runs that a node could claim, by owner, each owner's in the order in which to start them.
func (s *Store) WaitingRuns(ctx context.Context, node policy.Node, most int32) (map[uuid.UUID][]core.RunRef, error) {
	rows, err := s.db.Queries.WaitingRuns(ctx, node.ID, node.Routes, most)
	waiting := map[uuid.UUID][]core.RunRef{}
	for _, row := range rows {
		waiting[row.OwnerID] = append(waiting[row.OwnerID], core.RunRef{RunID: row.ID, Generation: row.Generation})
	}
	return waiting, err
}
