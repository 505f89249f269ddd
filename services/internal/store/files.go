package store

import (
	"context"

	"github.com/google/uuid"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/store/internal/dbgen"
)

// The kinds of File.
const (
	FilePlain      = "file"
	FileExecutable = "executable"
	FileFolder     = "folder"
	FileLink       = "link"
)

// A File is one of a workspace, by its path from the workspace's root.
type File struct {
	Path string
	// Content is, for a symbolic link, its target.
	Content []byte
	Kind    string
}

// Files returns what a turn's workspace starts with: what its session last saved, or else its task's memory.
func (s *Store) Files(ctx context.Context, turn *Turn) ([]File, error) {
	if turn.filesSaved {
		rows, err := s.q.SessionFiles(ctx, turn.SessionID)
		return mapped(rows, func(r dbgen.SessionFilesRow) File { return File(r) }), err
	}
	rows, err := s.q.MemoryFiles(ctx, turn.TaskID)
	return mapped(rows, func(r dbgen.MemoryFilesRow) File { return File(r) }), err
}

func fileColumns(files []File) (paths []string, contents [][]byte, kinds []string) {
	// pgx would write a nil slice as NULL.
	return mapped(files, func(f File) string { return f.Path }), mapped(files, func(f File) []byte { return append([]byte{}, f.Content...) }),
		mapped(files, func(f File) string { return f.Kind })
}

// SaveFiles replaces the files of a claimed run's session.
func (s *Store) SaveFiles(ctx context.Context, turn *Turn, files []File) error {
	return s.claimed(ctx, turn.Ticket, func(q *dbgen.Queries) error {
		if err := q.ClearSessionFiles(ctx, turn.SessionID); err != nil {
			return err
		}
		p := dbgen.InsertSessionFilesParams{SessionID: turn.SessionID}
		p.Paths, p.Contents, p.Kinds = fileColumns(files)
		return q.InsertSessionFiles(ctx, p)
	})
}

// SaveMemory replaces what a claimed run's task remembers. Of parallel runs, the last to end wins.
func (s *Store) SaveMemory(ctx context.Context, turn *Turn, files []File) error {
	return s.claimed(ctx, turn.Ticket, func(q *dbgen.Queries) error {
		p := dbgen.InsertMemoryFilesParams{TaskID: turn.TaskID}
		p.Paths, p.Contents, p.Kinds = fileColumns(files)
		return inTurn(
			func() error { return q.LockTask(ctx, turn.TaskID, []uuid.UUID{turn.OwnerID}) },
			func() error { return q.ClearMemoryFiles(ctx, turn.TaskID) },
			func() error { return q.InsertMemoryFiles(ctx, p) },
		)
	})
}

// ListFiles returns the regular files that are saved with one of the caller's sessions.
func (s *Store) ListFiles(ctx context.Context, who Caller, session uuid.UUID) (*pb.ListFilesResponse, error) {
	if _, err := s.q.GetSession(ctx, session, who.owners()); err != nil {
		return nil, found("session", err)
	}
	rows, err := s.q.ListSessionFiles(ctx, session)
	return &pb.ListFilesResponse{Items: mapped(rows, func(r dbgen.ListSessionFilesRow) *pb.File { return &pb.File{Path: r.Path, Size: r.Size} })}, err
}

// GetFile returns one of them.
func (s *Store) GetFile(ctx context.Context, who Caller, session uuid.UUID, path string) (*pb.File, error) {
	if _, err := s.q.GetSession(ctx, session, who.owners()); err != nil {
		return nil, found("session", err)
	}
	content, err := s.q.GetSessionFile(ctx, session, path)
	return &pb.File{Path: path, Size: int32(len(content)), Content: content}, found("file", err)
}
