package sessions

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/changes"
	"github.com/belfry-scheduler/belfry/services/internal/claims"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
)

// ListGrants returns a page of the caller's grants: all, or those of one task.
func (s *Store) ListGrants(ctx context.Context, who core.Caller, task *uuid.UUID, page postgres.PageRequest) ([]*pb.Grant, *string, error) {
	rows, err := s.db.Queries.ListGrants(ctx, dbgen.ListGrantsParams{OwnerID: who.OwnerID, TaskID: task, Before: page.At, BeforeID: page.ID, PageSize: page.Fetch()})
	rows, next := postgres.Cut(page, rows, func(r dbgen.ListGrantsRow) (time.Time, uuid.UUID) { return r.Grant.CreatedAt, r.Grant.ID })
	return postgres.Map(rows, func(r dbgen.ListGrantsRow) *pb.Grant {
		g := r.Grant
		return &pb.Grant{
			Id: g.ID.String(), TaskId: core.VisibleTask(g.TaskID, g.OwnerID), TaskName: r.TaskName, Target: g.Target,
			Subject: g.Subject, Pattern: g.Pattern, SessionId: postgres.IDText(g.SessionID),
			UseCount: g.UseCount, CreatedAt: timestamppb.New(g.CreatedAt), LastUsedAt: postgres.Timestamp(g.LastUsedAt),
		}
	}), next, err
}

// RevokeGrant ends one of the caller's grants.
func (s *Store) RevokeGrant(ctx context.Context, who core.Caller, id uuid.UUID) error {
	return s.db.Tx(ctx, func(q *dbgen.Queries) error {
		grant, err := q.DeleteGrant(ctx, id, who.OwnerID)
		if err != nil {
			return postgres.Found("grant", err)
		}
		return changes.Record(ctx, q, changes.Change{
			Kind: vocab.OfGrant, Verb: vocab.WasRevoked, ID: id.String(), Name: grant.Target, Task: grant.TaskID, Readers: changes.Readers{grant.OwnerID},
			Before: &pb.Grant{Subject: grant.Subject, Pattern: grant.Pattern},
		})
	})
}

// insertGrant stores a grant for the call that an approval shows, unless the very same is there, and returns its ID.
func insertGrant(ctx context.Context, q *dbgen.Queries, shown dbgen.Approval, task uuid.UUID, pattern string) (uuid.UUID, error) {
	p := dbgen.InsertGrantParams{ID: postgres.NewID(), OwnerID: shown.OwnerID, TaskID: task, Target: shown.Target, Pattern: pattern, Destination: shown.Destination}
	switch {
	case !shown.CanAlways:
		return uuid.Nil, fault.Invalid("always", "is not possible here: with no sandbox, each command must be approved")
	case pattern == "":
		p.Subject = shown.Subject
	case !policy.HasPath(shown.Target):
		return uuid.Nil, fault.Invalid("pattern", "is for calls to apps and of file tools, and this is a call of %s", shown.Target)
	case !policy.Match(pattern, shown.Subject):
		return uuid.Nil, fault.Invalid("pattern", "must fit the call's own path, %.200q", shown.Subject)
	}
	if task == shown.OwnerID {
		p.SessionID = &shown.SessionID
	}
	if err := q.LockTask(ctx, task, []uuid.UUID{shown.OwnerID}); err != nil {
		return uuid.Nil, err
	}
	grants, err := q.GrantsForTarget(ctx, dbgen.GrantsForTargetParams{TaskID: task, Target: p.Target, SessionID: shown.SessionID, Destination: p.Destination})
	if err != nil {
		return uuid.Nil, err
	}
	if i := slices.IndexFunc(grants, func(g dbgen.Grant) bool { return g.Subject == p.Subject && g.Pattern == p.Pattern }); i >= 0 {
		return grants[i].ID, nil
	}
	if err := q.InsertGrant(ctx, p); err != nil {
		return uuid.Nil, err
	}
	return p.ID, changes.Record(ctx, q, changes.Change{
		Kind: vocab.OfGrant, ID: p.ID.String(), Name: p.Target, Task: task, Readers: changes.Readers{p.OwnerID},
		After: &pb.Grant{Subject: p.Subject, Pattern: p.Pattern},
	})
}

// UseGrant reports whether a grant covers the call, and records the use.
func (s *Store) UseGrant(ctx context.Context, turn *Turn, ask core.ApprovalRequest) (granted bool, err error) {
	err = claims.WhileClaimed(ctx, s.db, turn.RunRef, func(q *dbgen.Queries) error {
		granted = false
		grants, err := q.GrantsForTarget(ctx, dbgen.GrantsForTargetParams{
			TaskID: turn.TaskID, Target: ask.Target, SessionID: turn.SessionID, Destination: ask.Destination,
		})
		i := slices.IndexFunc(grants, func(g dbgen.Grant) bool { return policy.Covers(g.Subject, g.Pattern, ask.Subject) })
		if err != nil || i < 0 {
			return err
		}
		// It may have been revoked since it was read.
		used, err := q.UseGrant(ctx, grants[i].ID)
		if granted = used > 0; !granted {
			return err
		}
		use := standing(turn, ask, vocab.ByGrant)
		use.GrantID = &grants[i].ID
		return q.InsertStandingApproval(ctx, use)
	})
	return granted, err
}
