package runfiles

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
)

// Baseline returns a task's inputs as its last successful run found them, by source, without their content.
func (s *Store) Baseline(ctx context.Context, task uuid.UUID) (map[string]core.Snapshot, error) {
	rows, err := s.baselines.Ask(ctx, task)
	baseline := map[string]core.Snapshot{}
	for _, row := range rows {
		if row.TaskID != task {
			continue
		}
		snapshot := core.Snapshot{Name: row.Name, Source: row.Source, Offered: row.Offered}
		if err := json.Unmarshal(row.State, &snapshot); err != nil {
			return nil, err
		}
		baseline[row.Source] = snapshot
	}
	return baseline, err
}

// BaselineContent returns the content of a snapshot, unless a parallel run has moved the baseline on since it was read.
func (s *Store) BaselineContent(ctx context.Context, task uuid.UUID, of core.Snapshot) (content []byte, found bool, err error) {
	content, err = s.db.Queries.BaselineContent(ctx, dbgen.BaselineContentParams{TaskID: task, Name: of.Name, Source: of.Source, Digest: of.Digest})
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, false, nil
	}
	return content, err == nil, err
}

// RefreshValidators gives the baseline those of a snapshot that equals it, so that the next request can be conditional again.
func (s *Store) RefreshValidators(ctx context.Context, task uuid.UUID, from core.Snapshot) error {
	validators, err := json.Marshal(from.Validators)
	if err != nil {
		return err
	}
	return s.db.Queries.RefreshValidators(ctx, dbgen.RefreshValidatorsParams{TaskID: task, Name: from.Name, Source: from.Source, Digest: from.Digest, Validators: validators})
}

// NoteOffered keeps the new items of a feed until a run that was given them succeeds.
func (s *Store) NoteOffered(ctx context.Context, task uuid.UUID, feed core.Snapshot) error {
	return s.db.Queries.NoteOffered(ctx, dbgen.NoteOfferedParams{TaskID: task, Name: feed.Name, Source: feed.Source, Offered: feed.Offered})
}

func moveBaseline(ctx context.Context, q *dbgen.Queries, task uuid.UUID, snapshots []core.Snapshot) error {
	if len(snapshots) == 0 {
		return nil
	}
	// Parallel runs must not take the rows in different orders.
	if _, err := q.LockTaskMemory(ctx, task); errors.Is(err, pgx.ErrNoRows) {
		return nil
	} else if err != nil {
		return err
	}
	for _, snapshot := range snapshots {
		state, err := json.Marshal(snapshot)
		if err != nil {
			return err
		}
		p := dbgen.MoveBaselineParams{TaskID: task, Name: snapshot.Name, Source: snapshot.Source, State: state, Content: notNull(snapshot.Content), TakenAt: snapshot.TakenAt}
		if err := q.MoveBaseline(ctx, p); err != nil {
			return err
		}
	}
	return q.DeleteOtherBaselines(ctx, task, postgres.Map(snapshots, func(s core.Snapshot) string { return s.Source }), snapshots[0].TakenAt)
}
