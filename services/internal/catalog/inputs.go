package catalog

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/google/uuid"
	"google.golang.org/protobuf/proto"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
)

// checkInputs refuses a new or changed input that names an app or a secret which is not there.
func checkInputs(ctx context.Context, q *dbgen.Queries, owner uuid.UUID, inputs, before []*pb.Input) error {
	for i, in := range inputs {
		if slices.ContainsFunc(before, func(old *pb.Input) bool { return proto.Equal(old, in) }) {
			continue
		}
		var err error
		switch field := fmt.Sprint("inputs.", i); {
		case in.App != nil:
			err = requireApp(ctx, q, owner, field+".app.name", in.App.Name)
		case in.Shell != nil:
			err = requireSecrets(ctx, q, owner, field+".shell.secrets", slices.Collect(maps.Values(in.Shell.Secrets)))
		case in.Git.GetSecret() != "":
			err = requireSecrets(ctx, q, owner, field+".git.secret", []string{in.Git.GetSecret()})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func requireApp(ctx context.Context, q *dbgen.Queries, owner uuid.UUID, field, name string) error {
	rows, err := q.EnabledIntegrations(ctx, owner)
	if err == nil && !slices.ContainsFunc(rows, func(row dbgen.Integration) bool { return row.Kind == vocab.IntegrationApp && row.Name == name }) {
		return fault.Invalid(field, "no app named %.80q is available: an admin can register one", name)
	}
	return err
}
