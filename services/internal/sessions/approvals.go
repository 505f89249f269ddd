package sessions

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/google/uuid"
	"google.golang.org/protobuf/types/known/structpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/changes"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
	"github.com/belfry-scheduler/belfry/services/internal/scheduling"
)

// An ApprovalFilter narrows a list of approvals. Zero fields match everything.
type ApprovalFilter struct {
	Pending            bool
	SessionID, GrantID *uuid.UUID
}

// ListApprovals returns a page of the caller's approvals.
func (s *Store) ListApprovals(ctx context.Context, who core.Caller, filter ApprovalFilter, page postgres.PageRequest) ([]*pb.Approval, *string, error) {
	rows, err := s.db.Queries.ListApprovals(ctx, dbgen.ListApprovalsParams{
		OwnerID: who.OwnerID, Before: page.At, BeforeID: page.ID, PageSize: page.Fetch(),
		Pending: filter.Pending, SessionID: filter.SessionID, GrantID: filter.GrantID,
	})
	rows, next := postgres.CutBySize(page, rows,
		func(r dbgen.ListApprovalsRow) (time.Time, uuid.UUID) { return r.Approval.CreatedAt, r.Approval.ID },
		func(r dbgen.ListApprovalsRow) int { return 2 * len(r.Approval.Input) })
	return postgres.Map(rows, approvalMessage), next, err
}

// GetApproval returns one of the caller's approvals.
func (s *Store) GetApproval(ctx context.Context, who core.Caller, id uuid.UUID) (*pb.Approval, error) {
	row, err := getApproval(ctx, s.db.Queries, who, id)
	return approvalMessage(row), err
}

func getApproval(ctx context.Context, q *dbgen.Queries, who core.Caller, id uuid.UUID) (dbgen.ListApprovalsRow, error) {
	rows, err := q.ListApprovals(ctx, dbgen.ListApprovalsParams{OwnerID: who.OwnerID, ID: &id, Before: postgres.EndOfTime, PageSize: 1})
	if len(rows) == 0 {
		return dbgen.ListApprovalsRow{}, fault.First(err, fault.NotFound("approval"))
	}
	return rows[0], nil
}

// A Decision is a person's answer to an approval.
type Decision struct {
	// Verdict is APPROVED or REJECTED.
	Verdict string
	Always  bool
	// Pattern widens the grant that Always makes to other paths.
	Pattern string
	Reason  string
}

// Decide records the first decision on an approval, and puts its run back on the queue.
func (s *Store) Decide(ctx context.Context, who core.Caller, id uuid.UUID, decision Decision) (*pb.Approval, error) {
	return postgres.TxValue(ctx, s.db, func(q *dbgen.Queries) (*pb.Approval, error) {
		if err := q.LockApprovalRun(ctx, id, who.OwnerID); err != nil {
			return nil, err
		}
		row, err := getApproval(ctx, q, who, id)
		if err != nil {
			return nil, err
		}
		if status := approvalStatus(row); status != vocab.Pending {
			return nil, fault.Conflict("the approval is already %s", status)
		}
		update := dbgen.DecideApprovalParams{ID: id, Decision: decision.Verdict, DeciderID: who.ID, Reason: postgres.NullIfZero(decision.Reason)}
		if decision.Always {
			grant, err := insertGrant(ctx, q, row.Approval, row.TaskID, decision.Pattern)
			if err != nil {
				return nil, err
			}
			update.GrantID = &grant
		}
		err = postgres.InOrder(
			func() error { return q.DecideApproval(ctx, update) },
			func() error { return q.ResumeRun(ctx, row.Approval.RunID) },
			func() error { return postgres.Signal(ctx, q, postgres.OutboxChanged) },
			func() (err error) { row, err = getApproval(ctx, q, who, id); return err },
			func() error { return recordDecision(ctx, q, row.Approval, row.TaskID, row.TaskName) },
		)
		return approvalMessage(row), err
	})
}

// recordDecision writes what became of an approval. One that has no decision has expired.
func recordDecision(ctx context.Context, q *dbgen.Queries, a dbgen.Approval, task uuid.UUID, taskName string) error {
	return changes.Record(ctx, q, changes.Change{
		Kind: vocab.OfApproval, Verb: strings.ToLower(cmp.Or(postgres.Value(a.Decision), vocab.Expired)),
		ID: a.ID.String(), Name: taskName, Task: task, Readers: changes.Readers{a.OwnerID},
		After: &pb.Approval{RunId: a.RunID.String(), Target: a.Target, Subject: a.Subject, Reason: a.Reason},
	})
}

// recordExpiry writes that a run's approval has expired.
func recordExpiry(ctx context.Context, q *dbgen.Queries, run *scheduling.FinishedRun) error {
	rows, err := q.ListApprovals(ctx, dbgen.ListApprovalsParams{OwnerID: run.OwnerID, SessionID: run.SessionID, Before: postgres.EndOfTime, PageSize: 1})
	if err != nil || len(rows) == 0 || rows[0].Approval.Decision != nil {
		return err
	}
	return recordDecision(ctx, q, rows[0].Approval, rows[0].TaskID, rows[0].TaskName)
}

func approvalStatus(row dbgen.ListApprovalsRow) string {
	switch waiting := row.RunStatus == vocab.AwaitingApproval; {
	case row.Approval.Decision != nil:
		return *row.Approval.Decision
	case waiting && row.Expired, postgres.Value(row.ErrorClass) == vocab.ClassApprovalExpired:
		return vocab.Expired
	case waiting:
		return vocab.Pending
	}
	return vocab.Cancelled
}

func approvalMessage(row dbgen.ListApprovalsRow) *pb.Approval {
	a := row.Approval
	approval := &pb.Approval{
		Id: a.ID.String(), RunId: a.RunID.String(), TaskId: core.VisibleTask(row.TaskID, a.OwnerID), TaskName: row.TaskName,
		SessionId: a.SessionID.String(), CallId: a.CallID, Tool: a.Tool, Target: a.Target, Subject: a.Subject, InputJson: a.Input,
		Status: approvalStatus(row), DecidedBy: a.DecidedBy, DecidedByName: a.DecidedByName, GrantId: postgres.IDText(a.GrantID), CanAlways: a.CanAlways, Reason: a.Reason,
		CreatedAt: timestamppb.New(a.CreatedAt), ExpiresAt: postgres.Timestamp(a.ExpiresAt), DecidedAt: postgres.Timestamp(a.DecidedAt),
	}
	// Where a number is too large for this form, the text stands alone.
	var input map[string]any
	if json.Unmarshal([]byte(a.Input), &input) == nil {
		approval.Input, _ = structpb.NewStruct(input)
	}
	return approval
}
