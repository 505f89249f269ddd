package catalog

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/changes"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
	"github.com/belfry-scheduler/belfry/services/internal/vault"
)

const maxIntegrations = 100

// An Integration is one as an executor finds it, with its secrets still sealed.
type Integration struct {
	*pb.Integration
	// Trusted is whether operators registered it, and so whether it may reach private addresses.
	Trusted  bool
	TenantID uuid.UUID
	// NewSignIn is how a change tells [ChangeSignIn] that someone has signed in, perhaps in another's place.
	NewSignIn       bool
	sealed          []byte
	secretsRevision int32
	// storedURL is the shown URL, followed by a digest of the whole one if they differ.
	storedURL string
	// exposedURL is the whole URL, if it is stored in the clear although a part of it is hidden.
	exposedURL string
}

// Target is what the targets of all of its calls start with, such as app:github.
func (i Integration) Target() string { return i.Kind + ":" + i.Name }

// Destination is a digest of where its calls go. Approvals and grants hold for one destination only.
func (i Integration) Destination() string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%s %q %q", i.Id, i.storedURL, i.Command)))
}

// SameSettings reports whether two versions of an integration differ in nothing but their descriptions and teams.
func (i Integration) SameSettings(other Integration) bool {
	described := proto.CloneOf(other.Integration)
	described.Description, described.TeamIds = i.Description, i.TeamIds
	return proto.Equal(i.Integration, described) && i.secretsRevision == other.secretsRevision
}

// Open returns the integration with its credential, its environment and its whole URL.
func (i Integration) Open(ctx context.Context, v vault.Vault) (*pb.Integration, error) {
	whole := proto.CloneOf(i.Integration)
	whole.Url = cmp.Or(i.exposedURL, whole.Url)
	if i.sealed == nil {
		return whole, nil
	}
	plain, err := v.Open(ctx, "integration/"+i.Id, i.sealed)
	if err != nil {
		return nil, err
	}
	return whole, proto.UnmarshalOptions{Merge: true}.Unmarshal(plain, whole)
}

// secretsOf returns the fields of an integration that are sealed.
func secretsOf(whole *pb.Integration) *pb.Integration {
	secrets := &pb.Integration{Credential: whole.Credential, Env: maps.Clone(whole.Env)}
	if ShownURL(whole.Url) != whole.Url {
		secrets.Url = whole.Url
	}
	return secrets
}

// split returns what is stored of an integration in the clear, and its secrets, sealed.
func split(ctx context.Context, v vault.Vault, id uuid.UUID, whole *pb.Integration) (public *pb.Integration, sealed []byte, err error) {
	public = proto.CloneOf(whole)
	public.Credential, public.Env, public.Id, public.CreatedAt, public.SignIn = "", nil, "", nil, ""
	public.HasCredential, public.EnvNames = whole.Credential != "", slices.Sorted(maps.Keys(whole.Env))
	secrets := secretsOf(whole)
	public.Url = storedURL(id, whole.Url)
	if proto.Size(secrets) == 0 {
		return public, nil, nil
	}
	plain, err := proto.Marshal(secrets)
	if err != nil {
		return nil, nil, err
	}
	sealed, err = v.Seal(ctx, "integration/"+id.String(), plain)
	return public, sealed, err
}

func integrationOf(row dbgen.Integration) Integration {
	message := proto.CloneOf(row.Spec)
	message.Id, message.CreatedAt, message.SignIn = row.ID.String(), timestamppb.New(row.CreatedAt), row.SignIn
	i := Integration{
		Integration: message, Trusted: row.TenantID == core.FirstTenant, TenantID: row.TenantID,
		sealed: row.Sealed, secretsRevision: row.SecretsRevision, storedURL: message.Url,
	}
	if !strings.Contains(message.Url, "#") && ShownURL(message.Url) != message.Url {
		i.exposedURL, i.storedURL = message.Url, storedURL(row.ID, message.Url)
	}
	message.Url, _, _ = strings.Cut(i.storedURL, "#")
	return i
}

// CreateIntegration adds one to a tenant.
func (s *Store) CreateIntegration(ctx context.Context, v vault.Vault, tenant uuid.UUID, whole *pb.Integration) (*pb.Integration, error) {
	p := dbgen.InsertIntegrationParams{ID: postgres.NewID(), TenantID: tenant, Kind: whole.Kind, Name: whole.Name, Disabled: whole.Disabled, Most: maxIntegrations}
	var err error
	if p.Spec, p.Sealed, err = split(ctx, v, p.ID, whole); err != nil {
		return nil, err
	}
	return postgres.TxValue(ctx, s.db, func(q *dbgen.Queries) (*pb.Integration, error) {
		row, err := q.InsertIntegration(ctx, p)
		if errors.Is(err, pgx.ErrNoRows) {
			return nil, fault.Conflict("a tenant may have at most %d integrations", maxIntegrations)
		} else if err != nil {
			return nil, postgres.Named("registered "+whole.Kind, whole.Name, err)
		}
		saved := integrationOf(row)
		return saved.Integration, changes.Record(ctx, q, integrationChange(row, nil, saved.Integration))
	})
}

// integrationChange takes an integration as answers show it, without its secrets.
func integrationChange(row dbgen.Integration, before, after *pb.Integration) changes.Change {
	return changes.Change{Kind: vocab.OfIntegration, ID: row.ID.String(), Name: row.Name, Readers: changes.Readers{row.TenantID}, Before: before, After: after}
}

// changedSecrets names the sealed fields that differ.
func changedSecrets(before, after *pb.Integration) (fields []*pb.FieldChange) {
	if before.Credential != after.Credential {
		fields = append(fields, changes.Hidden("credential"))
	}
	if !maps.Equal(before.Env, after.Env) {
		fields = append(fields, changes.Hidden("env"))
	}
	if before.Url != after.Url && ShownURL(before.Url) == ShownURL(after.Url) {
		fields = append(fields, changes.Hidden("url"))
	}
	return fields
}

// UpdateIntegration saves what edit makes of an integration, which it gets with its secrets.
// A new URL or command ends its grants and its sign-in, which were given for the old one.
func (s *Store) UpdateIntegration(ctx context.Context, v vault.Vault, tenant, id uuid.UUID, edit func(*pb.Integration) error) (*pb.Integration, error) {
	return postgres.TxValue(ctx, s.db, func(q *dbgen.Queries) (*pb.Integration, error) {
		row, err := q.LockIntegration(ctx, id, tenant)
		if err != nil {
			return nil, postgres.Found("integration", err)
		}
		before := integrationOf(row)
		whole, err := before.Open(ctx, v)
		if err != nil {
			return nil, err
		}
		secrets := secretsOf(whole)
		if err := edit(whole); err != nil {
			return nil, err
		}
		p := dbgen.UpdateIntegrationParams{ID: id, Disabled: whole.Disabled}
		if p.Spec, p.Sealed, err = split(ctx, v, id, whole); err != nil {
			return nil, err
		}
		// Sealing them anew would look like a change to the runs under way.
		if proto.Equal(secretsOf(whole), secrets) && before.exposedURL == "" {
			p.Sealed = row.Sealed
		}
		if row, err = q.UpdateIntegration(ctx, p); err != nil {
			return nil, err
		}
		saved := integrationOf(row)
		if saved.Destination() != before.Destination() {
			saved.SignIn = ""
			if err = q.DeleteTargetGrants(ctx, tenant, saved.Target()+":"); err == nil {
				err = q.SetIntegrationSignIn(ctx, "", nil, id)
			}
		}
		if err != nil {
			return nil, err
		}
		change := integrationChange(row, before.Integration, saved.Integration)
		change.Fields = changedSecrets(secrets, secretsOf(whole))
		return saved.Integration, changes.Record(ctx, q, change)
	})
}

// DeleteIntegration removes one, with its grants: they must not pass to another of the same name.
// One that tasks name needs force.
func (s *Store) DeleteIntegration(ctx context.Context, who core.Caller, id uuid.UUID, force bool) error {
	return s.db.Tx(ctx, func(q *dbgen.Queries) error {
		row, err := q.LockIntegration(ctx, id, who.TenantID)
		if err != nil {
			return postgres.Found("integration", err)
		}
		if err := (Removal{"integration", id.String(), force}).Check(ctx, q, who); err != nil {
			return err
		}
		if err := q.DeleteTargetGrants(ctx, who.TenantID, row.Kind+":"+row.Name+":"); err != nil {
			return err
		}
		if err := q.DeleteIntegration(ctx, id); err != nil {
			return err
		}
		return changes.Record(ctx, q, integrationChange(row, nil, nil))
	})
}

// ListIntegrations returns a page of integrations of one kind, or of any if kind is empty. Only an admin sees those that the owner may not use.
func (s *Store) ListIntegrations(ctx context.Context, who core.Caller, kind string, page postgres.PageRequest) ([]*pb.Integration, *string, error) {
	rows, err := s.db.Queries.ListIntegrations(ctx, dbgen.ListIntegrationsParams{
		TenantID: who.TenantID, OwnerID: who.OwnerID, Every: who.Admin, Kind: kind, Before: page.At, BeforeID: page.ID, PageSize: page.Fetch(),
	})
	rows, next := postgres.Cut(page, rows, func(i dbgen.Integration) (time.Time, uuid.UUID) { return i.CreatedAt, i.ID })
	return postgres.Map(rows, func(i dbgen.Integration) *pb.Integration { return integrationOf(i).Integration }), next, err
}

// EnabledIntegrations returns those that an owner's runs may use.
func EnabledIntegrations(ctx context.Context, q *dbgen.Queries, owner uuid.UUID) ([]Integration, error) {
	rows, err := q.EnabledIntegrations(ctx, owner)
	return postgres.Map(rows, integrationOf), err
}
