package ownership

import (
	"context"

	"github.com/google/uuid"
	"google.golang.org/protobuf/proto"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
	"github.com/belfry-scheduler/belfry/services/internal/scheduling"
	"github.com/belfry-scheduler/belfry/services/internal/taskspec"
)

// A command is given its task's settings and secrets, and the params, results and outputs of the
// tasks before it in a chain. So only an operator may change any of those, whoever else edits the team's things.

// Hooks returns this package's part in the transactions of tasks. It holds for every way of saving or deleting one.
func Hooks() scheduling.Hooks {
	return scheduling.Hooks{TaskSaved: guardEdit, TaskDeleted: guardDelete}
}

func guardEdit(ctx context.Context, q *dbgen.Queries, task dbgen.Task, before, after *pb.Task) error {
	if trusted(ctx) || proto.Equal(before, after) {
		return nil
	}
	// Pausing a task fills in the defaults that are newer than its revision.
	if filled, err := taskspec.New(before, before.Timezone); err == nil && proto.Equal(filled.Task, after) {
		return nil
	}
	if taskspec.RunsCommands(before) {
		return refusal("change this task", before.Name)
	}
	return guard(ctx, q, "change this task", true, task.ID)
}

func guardDelete(ctx context.Context, q *dbgen.Queries, task uuid.UUID) error {
	return guard(ctx, q, "delete this task", false, task)
}

// trusted reports whether ctx is that of an operator's call, or of Belfry's own work.
func trusted(ctx context.Context) bool {
	who, called := core.CallerOf(ctx)
	return !called || who.Operator
}

// guard refuses an act unless the caller is trusted, or no command follows the tasks. If themselves is set, the tasks' own commands count too.
func guard(ctx context.Context, q *dbgen.Queries, act string, themselves bool, tasks ...uuid.UUID) error {
	if trusted(ctx) || len(tasks) == 0 {
		return nil
	}
	commands, err := q.CommandsFedBy(ctx, tasks, themselves)
	if len(commands) > 0 {
		return refusal(act, commands[0])
	}
	return err
}

func refusal(act, command string) error {
	return fault.Forbidden("only an operator may %s, because that could change what the command of “%s” does", act, command)
}

// GuardURL refuses to make a task's trigger or ping URL for a caller who could reach a command with what they send to it.
func (s *Store) GuardURL(ctx context.Context, task uuid.UUID) error {
	return guard(ctx, s.db.Queries, "make a URL for this task", true, task)
}

// GuardTrigger refuses a call of a trigger URL that was made by someone who could not make it now, such as before a command followed its task.
func (s *Store) GuardTrigger(ctx context.Context, task uuid.UUID) error {
	if editors, err := s.db.Queries.TriggerIsAnEditors(ctx, task); err != nil || !editors {
		return err
	}
	// The caller may be anyone, so the refusal does not name the command.
	commands, err := s.db.Queries.CommandsFedBy(ctx, []uuid.UUID{task}, true)
	if len(commands) > 0 {
		return fault.Forbidden("this trigger now reaches a command, so an operator must make its URL again")
	}
	return err
}

// GuardRestore refuses to bring back a task that a command follows. Its secrets were anyone's to change while it was deleted.
func (s *Store) GuardRestore(ctx context.Context, who core.Caller, task uuid.UUID) error {
	if owns, err := s.db.Queries.OwnsTask(ctx, task, who.Owners()); err != nil || !owns {
		return fault.First(err, fault.NotFound("task"))
	}
	return guard(ctx, s.db.Queries, "restore this task", false, task)
}

// GuardParams lets anyone give a command a param's default or one of its choices, which an operator wrote, but no other value.
func (s *Store) GuardParams(ctx context.Context, task *pb.Task, given core.Params) error {
	for _, param := range task.Params {
		if value, has := given[param.Name]; has && len(param.Choices) == 0 && value != param.GetDefault() {
			return guard(ctx, s.db.Queries, "give "+param.Name+" a value other than its default", true, uuid.MustParse(task.Id))
		}
	}
	return nil
}

// GuardSecret refuses to set or delete a secret that reaches a command.
func (s *Store) GuardSecret(ctx context.Context, who core.Caller, name string) error {
	if who.Operator {
		return nil
	}
	if waiting, err := s.db.Queries.UnfinishedCommandsReading(ctx, who.OwnerID, name); err != nil {
		return err
	} else if len(waiting) > 0 {
		return refusal("change this secret", waiting[0])
	}
	users, err := s.db.Queries.TasksUsing(ctx, dbgen.TasksUsingParams{Kind: "secret", Key: name, OwnerID: who.OwnerID, TenantID: who.TenantID})
	ids := postgres.Map(users, func(t dbgen.TasksUsingRow) uuid.UUID { return t.ID })
	return fault.First(err, guard(ctx, s.db.Queries, "change this secret", true, ids...))
}

// GuardSkills refuses to change the skills of an owner whose agent a command follows, since every agent is offered them all.
func (s *Store) GuardSkills(ctx context.Context, who core.Caller) error {
	agents, err := s.db.Queries.FollowedAgents(ctx, who.OwnerID)
	return fault.First(err, guard(ctx, s.db.Queries, "change these skills", false, agents...))
}

// GuardFollowUp refuses a message to an agent that a command follows, since the agent may keep it in its memory.
func (s *Store) GuardFollowUp(ctx context.Context, who core.Caller, session uuid.UUID) error {
	row, err := s.db.Queries.GetSession(ctx, session, who.Owners())
	if err != nil {
		return postgres.Found("session", err)
	}
	return guard(ctx, s.db.Queries, "write to this task's agent", false, row.TaskID)
}
