package catalog

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/changes"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
	"github.com/belfry-scheduler/belfry/services/internal/taskspec"
	"github.com/belfry-scheduler/belfry/services/internal/vault"
)

const maxSecrets = 1000

// ErrNoSecret matches the error for a secret that its owner does not have.
var ErrNoSecret = errors.New("does not exist")

func secretContext(owner uuid.UUID, name string) string {
	return "secret/" + owner.String() + "/" + name
}

// SetSecret seals and stores one of the caller's secrets.
func (s *Store) SetSecret(ctx context.Context, v vault.Vault, who core.Caller, name, value string) (*pb.Secret, error) {
	sealed, err := v.Seal(ctx, secretContext(who.OwnerID, name), []byte(value))
	if err != nil {
		return nil, err
	}
	return postgres.TxValue(ctx, s.db, func(q *dbgen.Queries) (*pb.Secret, error) {
		id := postgres.NewID()
		row, err := q.SetSecret(ctx, dbgen.SetSecretParams{
			ID: id, OwnerID: who.OwnerID, Name: name, Sealed: sealed, SetByEditor: who.InTeam() && !who.Operator, Most: maxSecrets,
		})
		if errors.Is(err, pgx.ErrNoRows) {
			return nil, fault.Conflict("a user may keep at most %d secrets", maxSecrets)
		} else if err != nil {
			return nil, err
		}
		change := changes.Change{Kind: vocab.OfSecret, Verb: vocab.WasCreated, Name: name, Readers: changes.Readers{who.OwnerID}}
		if row.ID != id {
			change.Verb, change.Fields = vocab.WasUpdated, []*pb.FieldChange{changes.Hidden("value")}
		}
		return secretMessage(dbgen.ListSecretsRow(row)), changes.Record(ctx, q, change)
	})
}

// ListSecrets returns a page of the names of the caller's secrets.
func (s *Store) ListSecrets(ctx context.Context, who core.Caller, page postgres.PageRequest) ([]*pb.Secret, *string, error) {
	rows, err := s.db.Queries.ListSecrets(ctx, dbgen.ListSecretsParams{OwnerID: who.OwnerID, Before: page.At, BeforeID: page.ID, PageSize: page.Fetch()})
	rows, next := postgres.Cut(page, rows, func(r dbgen.ListSecretsRow) (time.Time, uuid.UUID) { return r.CreatedAt, r.ID })
	return postgres.Map(rows, secretMessage), next, err
}

// DeleteSecret removes one of the caller's secrets. One that tasks name needs force.
func (s *Store) DeleteSecret(ctx context.Context, who core.Caller, name string, force bool) error {
	return s.db.Tx(ctx, func(q *dbgen.Queries) error {
		rows, err := q.DeleteSecret(ctx, who.OwnerID, name)
		if err := postgres.Affected("secret", rows, err); err != nil {
			return err
		}
		if err := (Removal{"secret", name, force}).Check(ctx, q, who); err != nil {
			return err
		}
		return changes.Record(ctx, q, changes.Owned(who.OwnerID, vocab.OfSecret, name, nil, nil))
	})
}

// OpenSecrets returns the values of an owner's secrets by name, or an error that names one that it cannot give.
func (s *Store) OpenSecrets(ctx context.Context, v vault.Vault, owner uuid.UUID, names []string) (map[string]string, error) {
	return s.openSecrets(ctx, v, owner, names, false)
}

// OpenCommandSecrets is [Store.OpenSecrets] for a command, which is given no value that a team's editor chose.
func (s *Store) OpenCommandSecrets(ctx context.Context, v vault.Vault, owner uuid.UUID, names []string) (map[string]string, error) {
	return s.openSecrets(ctx, v, owner, names, true)
}

func (s *Store) openSecrets(ctx context.Context, v vault.Vault, owner uuid.UUID, names []string, forCommand bool) (map[string]string, error) {
	rows, err := readSecrets(ctx, s.db.Queries, owner, names, forCommand)
	if err != nil || len(names) == 0 {
		return nil, err
	}
	values := make(map[string]string, len(rows))
	for _, row := range rows {
		plain, err := v.Open(ctx, secretContext(owner, row.Name), row.Sealed)
		if err != nil {
			return nil, fmt.Errorf("the secret %q cannot be read: %w", row.Name, err)
		}
		values[row.Name] = string(plain)
	}
	for _, name := range slices.Sorted(slices.Values(names)) {
		if _, ok := values[name]; !ok {
			return nil, fmt.Errorf("the secret %q %w", name, ErrNoSecret)
		}
	}
	return values, nil
}

func readSecrets(ctx context.Context, q *dbgen.Queries, owner uuid.UUID, names []string, forCommand bool) ([]dbgen.GetSecretsRow, error) {
	if len(names) == 0 {
		return nil, nil
	}
	rows, err := q.GetSecrets(ctx, owner, names)
	if err != nil {
		return nil, fmt.Errorf("reading the secrets: %w", err)
	}
	for _, row := range rows {
		if forCommand && row.SetByEditor {
			return nil, fault.Conflict("the secret %q was set by someone who is no operator, and could decide what the command does: an operator must set it again", row.Name)
		}
	}
	return rows, nil
}

// checkSecrets refuses a task that newly names a secret which its owner lacks, or which its commands would not be given.
func checkSecrets(ctx context.Context, q *dbgen.Queries, owner uuid.UUID, task, before *pb.Task) error {
	if _, err := readSecrets(ctx, q, owner, Added(taskspec.CommandSecrets(task), taskspec.CommandSecrets(before)), true); err != nil {
		return err
	}
	field, names := "handler.secrets", Added(task.Handler.GetSecrets(), before.Handler.GetSecrets())
	if task.Shell != nil {
		field, names = "shell.secrets", Added(slices.Collect(maps.Values(task.Shell.Secrets)), slices.Collect(maps.Values(before.Shell.GetSecrets())))
	}
	return requireSecrets(ctx, q, owner, field, names)
}

func requireSecrets(ctx context.Context, q *dbgen.Queries, owner uuid.UUID, field string, names []string) error {
	if len(names) == 0 {
		return nil
	}
	missing, err := q.MissingSecrets(ctx, names, owner)
	if len(missing) > 0 {
		return fault.Invalid(field, "you have no secret named %q", missing[0])
	}
	return err
}

func secretMessage(r dbgen.ListSecretsRow) *pb.Secret {
	return &pb.Secret{Name: r.Name, CreatedAt: timestamppb.New(r.CreatedAt), UpdatedAt: timestamppb.New(r.UpdatedAt)}
}
