// Package leaving deactivates a user, with all that they could still use, in one transaction, and reactivates them.
package leaving

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/google/uuid"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/accounts"
	"github.com/belfry-scheduler/belfry/services/internal/changes"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/ownership"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
	"github.com/belfry-scheduler/belfry/services/internal/scheduling"
)

// A Store deactivates and reactivates users.
type Store struct {
	db     *postgres.DB
	tasks  *scheduling.Store
	owners *ownership.Store
}

// New returns a store on db, which pauses tasks through tasks and moves them through owners.
func New(db *postgres.DB, tasks *scheduling.Store, owners *ownership.Store) *Store {
	return &Store{db, tasks, owners}
}

var errDryRun = errors.New("a dry run is rolled back")

// Options say how a user is deactivated.
type Options struct {
	// Team gets the user's tasks. If it is nil, they are paused.
	Team *uuid.UUID
	// KeepIssuedTokens spares the tokens that the user made for others.
	KeepIssuedTokens bool
	DryRun           bool
}

// Deactivate ends a user's access, and gives their tasks to a team or pauses them.
// It can be repeated, to give a team the tasks that were paused before.
func (s *Store) Deactivate(ctx context.Context, admin core.Caller, user uuid.UUID, opts Options) (done *pb.Deactivation, err error) {
	if user == admin.ID {
		return nil, fault.Conflict("you cannot deactivate yourself: ask another admin")
	}
	err = s.db.Tx(ctx, func(q *dbgen.Queries) error {
		d := departure{Store: s, q: q, tenant: admin.TenantID, user: user, done: &pb.Deactivation{}}
		done = d.done
		err := postgres.InOrder(
			func() error { return d.lock(ctx) },
			func() error { return d.keepAnAdmin(ctx) },
			func() error { return d.endCredentials(ctx) },
			func() error { return d.endIssuedTokens(ctx, admin, opts.KeepIssuedTokens) },
			func() error { return d.handOver(ctx, opts.Team) },
			func() error { return d.leaveTeams(ctx) },
			func() error { return d.setDeactivated(ctx, true) },
		)
		if err == nil && opts.DryRun {
			return errDryRun
		}
		return err
	})
	if err != nil && !errors.Is(err, errDryRun) {
		return nil, err
	}
	return done, nil
}

// Reactivate lets a user have tokens and sign in again. Nothing that ended comes back, and their tasks stay as they are.
func (s *Store) Reactivate(ctx context.Context, admin core.Caller, user uuid.UUID) (*pb.User, error) {
	return postgres.TxValue(ctx, s.db, func(q *dbgen.Queries) (*pb.User, error) {
		d := departure{Store: s, q: q, tenant: admin.TenantID, user: user, done: &pb.Deactivation{}}
		if err := d.lock(ctx); err != nil || d.done.User.DeactivatedAt == nil {
			return d.done.User, err
		}
		// A call that was under way at the deactivation may have made a token or a trigger URL, which must not start to work now.
		if err := d.endCredentials(ctx); err != nil {
			return nil, err
		}
		err := d.setDeactivated(ctx, false)
		return d.done.User, err
	})
}

// A departure is the transaction that deactivates or reactivates one user, with what it has done so far.
type departure struct {
	*Store
	q            *dbgen.Queries
	tenant, user uuid.UUID
	done         *pb.Deactivation
}

func (d departure) lock(ctx context.Context) (err error) {
	// Two admins must not deactivate each other at once.
	if _, err := d.q.LockTenant(ctx, d.tenant); err != nil {
		return err
	}
	d.done.User, err = accounts.GetUser(ctx, d.q, d.tenant, d.user)
	return err
}

func (d departure) keepAnAdmin(ctx context.Context) error {
	admins, err := d.q.ListAdmins(ctx, d.tenant)
	if len(admins) == 1 && admins[0] == d.user {
		return fault.Conflict("%s is the only admin: make another one first", d.done.User.Name)
	}
	return err
}

func (d departure) endCredentials(ctx context.Context) error {
	tokens, err := d.q.RevokeUsersTokens(ctx, d.user)
	if err != nil {
		return err
	}
	d.done.RevokedTokens = int32(tokens)
	d.done.EndedTriggers, err = accounts.EndKnownURLs(ctx, d.q, d.user, nil, d.done.User.Name+" was deactivated")
	return err
}

// endIssuedTokens never revokes the token that the admin came with, who might have no other.
// Nor does it revoke any for a user who is deactivated already, since those were kept on purpose.
func (d departure) endIssuedTokens(ctx context.Context, admin core.Caller, keep bool) error {
	tokens, err := d.q.ListIssuedTokens(ctx, d.user, d.tenant)
	for _, token := range tokens {
		revoke := !keep && d.done.User.DeactivatedAt == nil && token.ID != admin.OriginID
		if revoke {
			if err := accounts.RevokeToken(ctx, d.q, admin, token.ID); err != nil {
				return err
			}
		}
		d.done.IssuedTokens = append(d.done.IssuedTokens, &pb.IssuedToken{Id: token.ID.String(), Name: token.Name, UserName: token.UserName, Revoked: revoke})
	}
	return err
}

func (d departure) handOver(ctx context.Context, team *uuid.UUID) error {
	tasks, err := d.q.ListUsersTasks(ctx, d.user)
	if err != nil {
		return err
	}
	if team != nil {
		return d.transfer(ctx, tasks, *team)
	}
	for _, task := range tasks {
		if err := d.tasks.Halt(ctx, d.q, d.user, task.ID, "The task's owner was deactivated."); err != nil {
			return err
		}
		if task.Active {
			d.done.PausedTasks = append(d.done.PausedTasks, &pb.NamedTask{Id: task.ID.String(), Name: task.Name})
		}
	}
	return nil
}

func (d departure) transfer(ctx context.Context, tasks []dbgen.ListUsersTasksRow, team uuid.UUID) error {
	moved, err := d.owners.TransferIn(ctx, d.q, ownership.Transfer{
		Tenant: d.tenant, From: d.user, To: team, ToKind: vocab.OwnerTeam, WithChains: true, Force: true,
		Tasks: postgres.Map(tasks, func(task dbgen.ListUsersTasksRow) uuid.UUID { return task.ID }),
	})
	if err != nil {
		return err
	}
	d.done.Team, d.done.TransferredTasks = moved.Owner, moved.Tasks
	for _, task := range moved.Tasks {
		if task.Paused {
			d.done.PausedTasks = append(d.done.PausedTasks, &pb.NamedTask{Id: task.Id, Name: task.Name})
		}
	}
	return nil
}

func (d departure) leaveTeams(ctx context.Context) error {
	teams, err := d.q.ListUsersTeams(ctx, d.user)
	for _, team := range teams {
		if err := accounts.RemoveMember(ctx, d.q, d.tenant, team.ID, d.user); err != nil {
			return err
		}
		d.done.LeftTeams = append(d.done.LeftTeams, &pb.Owner{Id: team.ID.String(), Name: team.Name, Kind: vocab.OwnerTeam})
	}
	return err
}

func (d departure) setDeactivated(ctx context.Context, deactivated bool) (err error) {
	before := d.done.User
	if err := d.q.SetDeactivated(ctx, deactivated, d.user); err != nil {
		return err
	}
	if d.done.User, err = accounts.GetUser(ctx, d.q, d.tenant, d.user); err != nil || deactivated == (before.DeactivatedAt != nil) {
		return err
	}
	change := accounts.UserChange(before, d.done.User)
	change.Verb = vocab.WasReactivated
	if deactivated {
		change.Verb, change.Fields = vocab.WasDeactivated, summary(d.done)
	}
	return changes.Record(ctx, d.q, change)
}

// summary keeps, for the tenant's admins, what the one who deactivated the user was shown.
func summary(done *pb.Deactivation) (fields []*pb.FieldChange) {
	add := func(field, value string) {
		if value != "" {
			fields = append(fields, changes.Field(field, "", value))
		}
	}
	add("revoked_tokens", strconv.Itoa(int(done.RevokedTokens)))
	add("team", done.Team.GetName())
	add("transferred_tasks", names(done.TransferredTasks))
	add("paused_tasks", names(done.PausedTasks))
	add("ended_triggers", names(done.EndedTriggers))
	return fields
}

func names[Task interface{ GetName() string }](tasks []Task) string {
	return strings.Join(postgres.Map(tasks, Task.GetName), ", ")
}
