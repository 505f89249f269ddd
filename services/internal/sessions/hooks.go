package sessions

import (
	"context"
	"errors"
	"strings"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
	"github.com/belfry-scheduler/belfry/services/internal/scheduling"
)

// Hooks returns this package's part in the transactions of tasks and runs.
func Hooks() scheduling.Hooks {
	return scheduling.Hooks{TaskSaved: reviewBudget, TaskDeleted: forgetTask, BeforeFinish: parkOrCommit, AfterFinish: closeTurns}
}

// reviewBudget applies a budget that was raised or lowered at once.
func reviewBudget(ctx context.Context, q *dbgen.Queries, task dbgen.Task, _, after *pb.Task) error {
	if task.ExhaustedUntil == nil && !policy.NeedsPrice(after.Budget) {
		return nil
	}
	return charge(ctx, q, task.ID, 0)
}

func forgetTask(ctx context.Context, q *dbgen.Queries, task uuid.UUID) error {
	return errors.Join(q.DeleteTaskGrants(ctx, task), q.ClearMemoryFiles(ctx, task))
}

func parkOrCommit(ctx context.Context, q *dbgen.Queries, completions []core.Completion) ([]core.Completion, error) {
	completions, err := park(ctx, q, completions)
	if err != nil {
		return nil, err
	}
	return commitMemory(ctx, q, completions)
}

// closeTurns tells those who follow a run's session that it is over.
func closeTurns(ctx context.Context, q *dbgen.Queries, runs []*scheduling.FinishedRun) error {
	for _, run := range runs {
		if run.ErrorClass == vocab.ClassApprovalExpired {
			if err := recordExpiry(ctx, q, run); err != nil {
				return err
			}
		}
		var err error
		switch {
		case run.SessionID == nil:
		case run.Trigger == vocab.TriggerMessage && run.Status != vocab.Succeeded:
			err = noteEnd(ctx, q, run)
		default:
			err = q.Signal(ctx, string(postgres.SessionChanged), run.SessionID.String())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// noteEnd says in the transcript what went wrong with a turn of a conversation, since that is in no list of runs.
func noteEnd(ctx context.Context, q *dbgen.Queries, run *scheduling.FinishedRun) error {
	if _, err := q.LockSession(ctx, *run.SessionID, run.OwnerID); errors.Is(err, pgx.ErrNoRows) {
		return nil
	} else if err != nil {
		return err
	}
	note := strings.TrimSpace("The turn ended as " + run.Status + ". " + run.ErrorDetail)
	_, err := appendEvent(ctx, q, *run.SessionID, &pb.Message{Role: vocab.FromSystem, Type: vocab.MessageNote, Content: note, IsError: true})
	return err
}
