package runfiles

import (
	"context"

	"github.com/google/uuid"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/claims"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
)

// SaveOutputs keeps files with a run. It comes before the run's end, so whatever follows from that end finds them.
func (s *Store) SaveOutputs(ctx context.Context, run core.RunRef, files []core.File) error {
	if len(files) == 0 {
		return nil
	}
	return claims.WhileClaimed(ctx, s.db, run, func(q *dbgen.Queries) error {
		paths, contents := postgres.Map(files, func(f core.File) string { return f.Path }), postgres.Map(files, func(f core.File) []byte { return notNull(f.Content) })
		return q.InsertRunOutputs(ctx, run.RunID, paths, contents)
	})
}

// Outputs lists a run's outputs, without their content. It is for the caller to check whose run it is.
func (s *Store) Outputs(ctx context.Context, run uuid.UUID) ([]*pb.Output, error) {
	rows, err := s.db.Queries.ListRunOutputs(ctx, run)
	return postgres.Map(rows, func(r dbgen.ListRunOutputsRow) *pb.Output { return &pb.Output{Path: r.Path, Size: r.Size} }), err
}

// Output returns one of them.
func (s *Store) Output(ctx context.Context, run uuid.UUID, path string) (*pb.Output, error) {
	content, err := s.db.Queries.GetRunOutput(ctx, run, path)
	return &pb.Output{Path: path, Size: int32(len(content)), Content: notNull(content)}, postgres.Found("output", err)
}
