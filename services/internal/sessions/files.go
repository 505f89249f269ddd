package sessions

import (
	"context"
	"encoding/json"

	"github.com/google/uuid"
	"github.com/sqlc-dev/pqtype"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/claims"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
)

// SessionFiles returns the files that a session last saved.
func (s *Store) SessionFiles(ctx context.Context, session uuid.UUID) ([]core.File, error) {
	rows, err := s.db.Queries.SessionFiles(ctx, session)
	return postgres.Map(rows, func(r dbgen.SessionFilesRow) core.File { return core.File(r) }), err
}

func fileColumns(files []core.File) (paths []string, contents [][]byte, kinds []string) {
	// pgx would write a nil slice as NULL.
	return postgres.Map(files, func(f core.File) string { return f.Path }), postgres.Map(files, func(f core.File) []byte { return append([]byte{}, f.Content...) }),
		postgres.Map(files, func(f core.File) string { return f.Kind })
}

// SaveFiles replaces the files of a claimed run's session. The turn's MemoryBase is kept with them.
func (s *Store) SaveFiles(ctx context.Context, turn *Turn, files []core.File) error {
	base, err := json.Marshal(turn.MemoryBase)
	if err != nil {
		return err
	}
	return claims.WhileClaimed(ctx, s.db, turn.RunRef, func(q *dbgen.Queries) error {
		if err := q.ClearSessionFiles(ctx, turn.SessionID); err != nil {
			return err
		}
		if err := q.SetMemoryBase(ctx, pqtype.NullRawMessage{RawMessage: base, Valid: true}, turn.SessionID); err != nil {
			return err
		}
		p := dbgen.InsertSessionFilesParams{SessionID: turn.SessionID}
		p.Paths, p.Contents, p.Kinds = fileColumns(files)
		return q.InsertSessionFiles(ctx, p)
	})
}

// ListFiles returns the regular files that are saved with one of the caller's sessions.
func (s *Store) ListFiles(ctx context.Context, who core.Caller, session uuid.UUID) ([]*pb.File, error) {
	if _, err := s.db.Queries.GetSession(ctx, session, who.Owners()); err != nil {
		return nil, postgres.Found("session", err)
	}
	rows, err := s.db.Queries.ListSessionFiles(ctx, session)
	return postgres.Map(rows, func(r dbgen.ListSessionFilesRow) *pb.File { return &pb.File{Path: r.Path, Size: r.Size} }), err
}

// GetFile returns one of them.
func (s *Store) GetFile(ctx context.Context, who core.Caller, session uuid.UUID, path string) (*pb.File, error) {
	if _, err := s.db.Queries.GetSession(ctx, session, who.Owners()); err != nil {
		return nil, postgres.Found("session", err)
	}
	content, err := s.db.Queries.GetSessionFile(ctx, session, path)
	return &pb.File{Path: path, Size: int32(len(content)), Content: content}, postgres.Found("file", err)
}
