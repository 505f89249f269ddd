package catalog

import (
	"bytes"
	"context"
	"encoding/json"

	"github.com/google/uuid"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/changes"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
	"github.com/belfry-scheduler/belfry/services/internal/vault"
)

// ChangeSignIn locks an integration, and saves what change makes of its SignIn field and of the state that is sealed beside it.
// That state is apart from the credential, so that a new token does not look like an edit to the runs under way.
func ChangeSignIn[State any](ctx context.Context, s *Store, v vault.Vault, tenant, id uuid.UUID, change func(*Integration, *State) error) (Integration, error) {
	return postgres.TxValue(ctx, s.db, func(q *dbgen.Queries) (i Integration, err error) {
		row, err := q.LockIntegration(ctx, id, tenant)
		if err != nil {
			return i, postgres.Found("integration", err)
		}
		i = integrationOf(row)
		before, purpose := []byte("{}"), "sign-in/"+i.Id
		if row.SealedSignIn != nil {
			if before, err = v.Open(ctx, purpose, row.SealedSignIn); err != nil {
				return i, err
			}
		}
		var state State
		if err := json.Unmarshal(before, &state); err != nil {
			return i, err
		}
		if err := change(&i, &state); err != nil {
			return i, err
		}
		after, err := json.Marshal(state)
		if err != nil || bytes.Equal(before, after) && i.SignIn == row.SignIn {
			return i, err
		}
		sealed, err := v.Seal(ctx, purpose, after)
		if err != nil {
			return i, err
		}
		if err := q.SetIntegrationSignIn(ctx, i.SignIn, sealed, id); err != nil {
			return i, err
		}
		entry := integrationChange(row, &pb.Integration{SignIn: row.SignIn}, &pb.Integration{SignIn: i.SignIn})
		if i.NewSignIn && i.SignIn == row.SignIn {
			entry.Fields = []*pb.FieldChange{changes.Hidden("sign_in")}
		}
		return i, changes.Record(ctx, q, entry)
	})
}
