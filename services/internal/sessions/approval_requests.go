package sessions

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/claims"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/events"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
	"github.com/belfry-scheduler/belfry/services/internal/text"
)

// maxCallShownBytes bounds a call under the bell. The approval has all of it.
const maxCallShownBytes = 16 << 10

// Decided returns a person's decision on this very call in this run, or nil.
// An approval is good for one call, and is spent here, before the call is made.
// It is void once the call would go elsewhere. A rejection stands for the rest of the run.
func (s *Store) Decided(ctx context.Context, turn *Turn, ask core.ApprovalRequest) (decision *Decision, err error) {
	err = claims.WhileClaimed(ctx, s.db, turn.RunRef, func(q *dbgen.Queries) error {
		rows, err := q.UnspentApprovals(ctx, turn.RunID)
		for _, row := range rows {
			moved := row.Destination != "" && row.Destination != ask.Destination && postgres.Value(row.Decision) == vocab.Approved
			if row.Target == ask.Target && row.Input == ask.Input && !moved {
				decision = &Decision{Verdict: postgres.Value(row.Decision), Reason: postgres.Value(row.Reason)}
				_, err := q.SpendApproval(ctx, row.ID)
				return err
			}
		}
		return err
	})
	return decision, err
}

// A DecidedRequest is a call with what a person made of it.
type DecidedRequest struct {
	core.ApprovalRequest
	Decision
}

// Decisions returns the calls of a run that were rejected, or approved and not yet made, oldest first.
func (s *Store) Decisions(ctx context.Context, turn *Turn) ([]DecidedRequest, error) {
	rows, err := s.db.Queries.UnspentApprovals(ctx, turn.RunID)
	return postgres.Map(rows, func(a dbgen.Approval) DecidedRequest {
		return DecidedRequest{core.ApprovalRequest{CallID: a.CallID, Tool: a.Tool, Target: a.Target, Input: a.Input}, Decision{Verdict: postgres.Value(a.Decision), Reason: postgres.Value(a.Reason)}}
	}), err
}

// UsePreApproval records a call that the task had approved beforehand.
func (s *Store) UsePreApproval(ctx context.Context, turn *Turn, ask core.ApprovalRequest) error {
	return claims.WhileClaimed(ctx, s.db, turn.RunRef, func(q *dbgen.Queries) error {
		return q.InsertStandingApproval(ctx, standing(turn, ask, vocab.ByPreApproval))
	})
}

func standing(turn *Turn, ask core.ApprovalRequest, by string) dbgen.InsertStandingApprovalParams {
	return dbgen.InsertStandingApprovalParams{
		ID: postgres.NewID(), RunID: turn.RunID, CallID: ask.CallID, Tool: ask.Tool, Target: ask.Target, Subject: ask.Subject, Input: ask.Input, DecidedBy: by,
	}
}

// park makes runs wait for the approvals that they ask for, and returns the completions that are left.
func park(ctx context.Context, q *dbgen.Queries, completions []core.Completion) (rest []core.Completion, err error) {
	for _, e := range completions {
		if e.ApprovalRequest == nil {
			rest = append(rest, e)
			continue
		}
		// This may be a second try at a commit that worked, and the run may have moved on since.
		if _, err := q.HoldClaim(ctx, e.RunID, e.Generation); errors.Is(err, pgx.ErrNoRows) {
			continue
		} else if err != nil {
			return nil, err
		}
		if err := parkRun(ctx, q, e.RunRef, *e.ApprovalRequest); errors.Is(err, pgx.ErrNoRows) {
			rest = append(rest, core.Completion{RunRef: e.RunRef, Outcome: core.Outcome{Status: vocab.Cancelled}})
		} else if err != nil {
			return nil, err
		}
	}
	return rest, nil
}

// parkRun returns pgx.ErrNoRows if the run is to be cancelled instead.
func parkRun(ctx context.Context, q *dbgen.Queries, ref core.RunRef, ask core.ApprovalRequest) error {
	run, err := q.ParkRun(ctx, ref.RunID, ref.Generation)
	if err != nil {
		return err
	}
	id := postgres.NewID()
	err = q.InsertApproval(ctx, dbgen.InsertApprovalParams{
		ID: id, RunID: ref.RunID, CallID: ask.CallID, Tool: ask.Tool, Target: ask.Target, Subject: ask.Subject, Destination: ask.Destination,
		Input: ask.Input, CanAlways: ask.CanAlways, Timeout: ask.Timeout,
	})
	if err != nil {
		return err
	}
	return events.Raise(ctx, q, events.Event{
		Type: vocab.NotifyApproval, TaskID: run.TaskID, RunID: &ref.RunID,
		Detail: fmt.Sprintf("%s %s", ask.Tool, text.Clip(ask.Input, maxCallShownBytes)),
		Data:   map[string]string{"approval_id": id.String(), "session_id": run.SessionID.String()},
	})
}
