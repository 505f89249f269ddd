package store

import (
	"cmp"
	"context"
	"strconv"

	"github.com/google/uuid"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/store/internal/dbgen"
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
func (s *Store) AppendLog(ctx context.Context, ticket Ticket, update LogUpdate) error {
	p := dbgen.InsertLogChunksParams{RunID: ticket.RunID}
	for _, chunk := range update.Chunks {
		p.Starts, p.Streams, p.Contents = append(p.Starts, chunk.Start), append(p.Streams, chunk.Stream), append(p.Contents, chunk.Content)
	}
	return s.claimed(ctx, ticket, func(q *dbgen.Queries) error {
		if update.GapStart < update.GapEnd {
			if err := q.DropLogChunks(ctx, ticket.RunID, update.GapStart, update.GapEnd); err != nil {
				return err
			}
		}
		return q.InsertLogChunks(ctx, p)
	})
}

// RunLog returns a page of the log of one of the caller's runs.
func (s *Store) RunLog(ctx context.Context, who Caller, id uuid.UUID, limit *int32, cursor string) (*pb.RunLog, error) {
	page, err := NewPage(limit, "")
	if err != nil {
		return nil, err
	}
	offset, err := strconv.ParseInt(cmp.Or(cursor, "0"), 10, 64)
	if err != nil || offset < 0 {
		return nil, fault.Invalid("cursor", "must be a next_cursor")
	}
	// This is read first, so that the chunks of a run that it calls finished are all there.
	finished, err := s.q.RunFinished(ctx, id, who.owners())
	if err != nil {
		return nil, found("run", err)
	}
	rows, err := s.q.ListLogChunks(ctx, id, offset, page.fetch())
	if err != nil {
		return nil, err
	}
	log := &pb.RunLog{Finished: finished}
	for _, row := range rows[:min(len(rows), int(page.size))] {
		log.Items = append(log.Items, &pb.LogChunk{Stream: row.Stream, Text: text.Clean(string(row.Content)), SkippedBytes: row.Start - offset})
		offset = LogChunk(row).End()
	}
	if !finished || len(rows) > len(log.Items) {
		log.NextCursor = new(strconv.FormatInt(offset, 10))
	}
	return log, nil
}
