package sessions

import (
	"cmp"
	"context"
	"strconv"

	"github.com/google/uuid"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/claims"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
	"github.com/belfry-scheduler/belfry/services/internal/text"
)

// A LogChunk is a piece of a run's output.
type LogChunk struct {
	// Start is how many bytes the run had written before, to both streams.
	Start   int64
	Stream  string
	Content []byte
}

// End returns the Start of the chunk that follows.
func (c LogChunk) End() int64 { return c.Start + int64(len(c.Content)) }

// A LogUpdate adds chunks to a log, and drops those that start in [GapStart, GapEnd).
type LogUpdate struct {
	Chunks           []LogChunk
	GapStart, GapEnd int64
}

// AppendLog updates the log of a claimed run. Repeating an update changes nothing.
func (s *Store) AppendLog(ctx context.Context, ref core.RunRef, update LogUpdate) error {
	p := dbgen.InsertLogChunksParams{RunID: ref.RunID}
	for _, chunk := range update.Chunks {
		p.Starts, p.Streams, p.Contents = append(p.Starts, chunk.Start), append(p.Streams, chunk.Stream), append(p.Contents, chunk.Content)
	}
	return claims.WhileClaimed(ctx, s.db, ref, func(q *dbgen.Queries) error {
		if update.GapStart < update.GapEnd {
			if err := q.DropLogChunks(ctx, ref.RunID, update.GapStart, update.GapEnd); err != nil {
				return err
			}
		}
		return q.InsertLogChunks(ctx, p)
	})
}

// RunLog returns a page of the log of one of the caller's runs.
func (s *Store) RunLog(ctx context.Context, who core.Caller, id uuid.UUID, limit *int32, cursor string) (*pb.RunLog, error) {
	page, err := postgres.NewPageRequest(limit, "")
	if err != nil {
		return nil, err
	}
	offset, err := strconv.ParseInt(cmp.Or(cursor, "0"), 10, 64)
	if err != nil || offset < 0 {
		return nil, fault.Invalid("cursor", "must be a next_cursor")
	}
	// This is read first, so that the chunks of a run that it calls finished are all there.
	finished, err := s.db.Queries.RunFinished(ctx, id, who.Owners())
	if err != nil {
		return nil, postgres.Found("run", err)
	}
	rows, err := s.db.Queries.ListLogChunks(ctx, id, offset, page.Fetch())
	if err != nil {
		return nil, err
	}
	log := &pb.RunLog{Finished: finished}
	for _, row := range rows[:min(len(rows), int(page.Fetch()-1))] {
		log.Items = append(log.Items, &pb.LogChunk{Stream: row.Stream, Text: text.Clean(string(row.Content)), SkippedBytes: row.Start - offset})
		offset = LogChunk(row).End()
	}
	if !finished || len(rows) > len(log.Items) {
		log.NextCursor = new(strconv.FormatInt(offset, 10))
	}
	return log, nil
}
