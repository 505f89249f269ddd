package runfiles

import (
	"context"
	"encoding/json"

	"github.com/google/uuid"

	"github.com/belfry-scheduler/belfry/services/internal/claims"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
)

// SaveInputs keeps a run's inputs for its later turns.
func (s *Store) SaveInputs(ctx context.Context, run core.RunRef, inputs []core.Input) error {
	return claims.WhileClaimed(ctx, s.db, run, func(q *dbgen.Queries) error {
		for _, in := range inputs {
			state, err := json.Marshal(in)
			if err != nil {
				return err
			}
			p := dbgen.InsertRunInputParams{RunID: run.RunID, Name: in.Name, Content: notNull(in.Content), Diff: notNull(in.Diff), State: state}
			if err := q.InsertRunInput(ctx, p); err != nil {
				return err
			}
		}
		return nil
	})
}

// SessionInputs returns the inputs of the run that began a session.
func (s *Store) SessionInputs(ctx context.Context, session uuid.UUID) ([]core.Input, error) {
	rows, err := s.db.Queries.SessionInputs(ctx, session)
	inputs := make([]core.Input, len(rows))
	for i, row := range rows {
		inputs[i].Name, inputs[i].Content, inputs[i].Diff = row.Name, row.Content, row.Diff
		if err := json.Unmarshal(row.State, &inputs[i]); err != nil {
			return nil, err
		}
	}
	return inputs, err
}
