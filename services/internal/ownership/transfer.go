package ownership

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/catalog"
	"github.com/belfry-scheduler/belfry/services/internal/changes"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
	"github.com/belfry-scheduler/belfry/services/internal/scheduling"
	"github.com/belfry-scheduler/belfry/services/internal/taskspec"
	"github.com/belfry-scheduler/belfry/services/internal/text"
)

// A Transfer gives some of one owner's tasks to another owner in the same tenant.
type Transfer struct {
	Tenant, From, To uuid.UUID
	// ToKind is whether To must be a user or a team.
	ToKind string
	Tasks  []uuid.UUID
	// WithChains lets the other tasks of their chains come along. Without it, a task in a chain is refused.
	WithChains bool
	// Force pauses a task for which the new owner lacks something. Without it, such a task is refused.
	Force bool
	// Unasked is for a giver who could not have written the task as the new owner. The task would run with that
	// owner's secrets, so it arrives paused, and without its trigger URL and its grants.
	Unasked bool
	DryRun  bool
}

// Transfer makes a transfer, or changes nothing.
func (s *Store) Transfer(ctx context.Context, t Transfer) (*pb.Transfer, error) {
	return postgres.TxValue(ctx, s.db, func(q *dbgen.Queries) (*pb.Transfer, error) { return s.TransferIn(ctx, q, t) })
}

// TransferIn is [Store.Transfer] within a transaction.
func (s *Store) TransferIn(ctx context.Context, q *dbgen.Queries, t Transfer) (*pb.Transfer, error) {
	owner, err := q.GetOwner(ctx, t.To, t.Tenant)
	answer := &pb.Transfer{Owner: ownerMessage(owner.ID, owner.Name, owner.Role)}
	if err := postgres.Found(t.ToKind, err); err != nil || answer.Owner.Kind != t.ToKind {
		return nil, fault.First(err, fault.NotFound(t.ToKind))
	}
	rows, err := t.lock(ctx, q)
	if err != nil {
		return nil, err
	}
	from, fromErr := q.ListHoldings(ctx, t.From)
	to, toErr := q.ListHoldings(ctx, t.To)
	leftBehind, valuesErr := t.movePluginValues(ctx, q, rows)
	if err := errors.Join(fromErr, toErr, valuesErr); err != nil {
		return nil, err
	}
	for _, row := range rows {
		task := row.Spec
		moved := &pb.TransferredTask{Id: row.ID.String(), Name: row.Name, Missing: missing(task, from, to)}
		if taskspec.RunsCommands(task) && !owner.Operator && owner.Role != vocab.OwnerTeam {
			moved.Missing = append(moved.Missing, &pb.Need{Kind: needOperator})
		}
		if plugin, _, _ := strings.Cut(task.Handler.GetRef(), ":"); slices.Contains(leftBehind, plugin) {
			moved.Missing = append(moved.Missing, &pb.Need{Kind: needPluginData, Name: plugin})
		}
		moved.TriggerEnded = row.HasTrigger && (t.Unasked || !row.TriggerMayStay)
		move := scheduling.Move{Task: row.ID, From: t.From, To: t.To, ChannelIDs: channelsFor(task, from, to)}
		move.Pause, move.EndTrigger = t.Unasked || len(moved.Missing) > 0, moved.TriggerEnded
		if !row.Deleted {
			moved.Paused = move.Pause && !row.Paused
			answer.Tasks = append(answer.Tasks, moved)
		}
		if !t.DryRun {
			if err := s.move(ctx, q, t, row, move, owner.Name); err != nil {
				return nil, err
			}
		}
	}
	if t.Force || t.DryRun {
		return answer, nil
	}
	return answer, refuseMissing(answer)
}

// lock returns the tasks that move, with the rest of their chains.
func (t Transfer) lock(ctx context.Context, q *dbgen.Queries) ([]dbgen.GetTasksToMoveRow, error) {
	if err := q.LockChain(ctx, t.From); err != nil {
		return nil, err
	}
	links, err := q.LinksAround(ctx, t.Tasks)
	if err != nil {
		return nil, err
	}
	ids := slices.Clone(t.Tasks)
	for _, link := range links {
		ids = append(ids, link.TaskID, link.AfterID)
	}
	if ids, err = q.LockTasksToMove(ctx, ids, t.From); err != nil {
		return nil, err
	}
	rows, err := q.GetTasksToMove(ctx, core.Actor(ctx), t.To, ids)
	if err != nil {
		return nil, err
	}
	var named, others int
	for _, row := range rows {
		if asked := slices.Contains(t.Tasks, row.ID); asked && !row.Deleted {
			named++
		} else if !row.Deleted {
			others++
		}
	}
	switch {
	case named < len(t.Tasks):
		return nil, fault.NotFound("task")
	case t.From == t.To:
		return nil, fault.Conflict("the task already has this owner")
	}
	if err := guard(ctx, q, "transfer this task", true, ids...); err != nil {
		return nil, err
	}
	if others > 0 && !t.WithChains {
		return nil, fault.Stale("with_chain", "is needed, because the task is in a chain with %s, and a chain has one owner", text.Count(others, "other task"))
	}
	return rows, nil
}

// movePluginValues takes along what plugins have stored for these tasks alone, and returns the plugins whose values other tasks may share.
func (t Transfer) movePluginValues(ctx context.Context, q *dbgen.Queries, rows []dbgen.GetTasksToMoveRow) (leftBehind []string, err error) {
	plugins, err := q.PluginsWithValues(ctx, postgres.Map(rows, func(row dbgen.GetTasksToMoveRow) uuid.UUID { return row.ID }), t.To, t.From)
	for _, values := range plugins {
		if values.Shared {
			leftBehind = append(leftBehind, values.Plugin)
		} else if !t.DryRun {
			if err := q.MovePluginValues(ctx, t.To, t.From, values.Plugin); err != nil {
				return nil, err
			}
		}
	}
	return leftBehind, err
}

func (s *Store) move(ctx context.Context, q *dbgen.Queries, t Transfer, row dbgen.GetTasksToMoveRow, move scheduling.Move, ownerName string) error {
	if row.Deleted {
		return errors.Join(scheduling.MoveRows(ctx, q, move), q.MoveTaskChanges(ctx, t.From, t.To, row.ID))
	}
	if t.Unasked {
		if row.Busy {
			return fault.Conflict("“%s” has a run that has not ended, which would go on as the new owner: wait for it, or cancel it", row.Name)
		}
		if err := q.DeleteTaskGrants(ctx, row.ID); err != nil {
			return err
		}
	}
	if row.GroupName != "" {
		group, err := catalog.EnsureGroup(ctx, q, t.To, row.GroupName)
		if err != nil {
			return err
		}
		move.Group = &group
	}
	oldName, err := q.GetOwnerName(ctx, t.From)
	if err != nil {
		return err
	}
	return postgres.InOrder(
		func() error { return s.tasks.Move(ctx, q, move) },
		func() error { return q.MoveTaskChanges(ctx, t.From, t.To, row.ID) },
		func() error {
			return changes.Record(ctx, q, changes.Change{
				Kind: vocab.OfTask, Verb: vocab.WasTransferred, ID: row.ID.String(), Name: row.Name, Task: row.ID,
				Readers: changes.Readers{t.From, t.To, t.Tenant}, Fields: []*pb.FieldChange{changes.Field("owner", oldName, ownerName)},
			})
		},
	)
}

// refuseMissing names all that the new owner lacks, if anything.
func refuseMissing(transfer *pb.Transfer) error {
	var lacks []string
	for _, task := range transfer.Tasks {
		for _, need := range task.Missing {
			what := fmt.Sprintf("the %s “%s”", need.Kind, need.Name)
			if need.Kind == needOperator {
				what = "the right to run commands"
			} else if need.Name == "" {
				what = "a " + need.Kind
			}
			if !slices.Contains(lacks, what) {
				lacks = append(lacks, what)
			}
		}
	}
	if len(lacks) == 0 {
		return nil
	}
	return fault.Conflict("%s lacks %s: add what is missing first, or force the transfer, which pauses the task", transfer.Owner.Name, strings.Join(lacks, ", "))
}
