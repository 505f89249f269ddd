package accounts

import (
	"context"

	"github.com/google/uuid"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/changes"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
)

// EndKnownURLs ends the URLs with which a user could still start a team's tasks, or anyone's if team is nil, and returns those tasks.
func EndKnownURLs(ctx context.Context, q *dbgen.Queries, user uuid.UUID, team *uuid.UUID, reason string) (ended []*pb.NamedTask, err error) {
	tasks, err := q.EndKnownURLs(ctx, user, team)
	for _, task := range tasks {
		change := changes.Change{
			Kind: vocab.OfTrigger, Verb: vocab.WasDeleted, ID: task.ID.String(), Name: task.Name, Task: task.ID,
			Readers: changes.Readers{task.OwnerID}, Fields: []*pb.FieldChange{changes.Field("reason", "", reason)},
		}
		if task.Ping {
			change.Kind = vocab.OfPingURL
		}
		if err := changes.Record(ctx, q, change); err != nil {
			return nil, err
		}
		ended = append(ended, &pb.NamedTask{Id: change.ID, Name: task.Name})
	}
	return ended, err
}
