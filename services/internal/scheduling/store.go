// Package scheduling keeps tasks, and takes a run from its enqueueing to its end. The two share a package because they share locks.
package scheduling

import (
	"context"

	"github.com/google/uuid"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
)

// A Store reads and writes tasks and runs.
type Store struct {
	db    *postgres.DB
	hooks []Hooks
}

// New returns a store on db, whose transactions the hooks join, in the order given.
func New(db *postgres.DB, hooks ...Hooks) *Store {
	s := &Store{db: db}
	s.hooks = append([]Hooks{{AfterFinish: endStreaks}, {AfterFinish: s.retryFailures}, {AfterFinish: s.uncountSkips}}, hooks...)
	return s
}

// Hooks are how the packages above this one take part in its transactions. Any may be nil, and an error undoes the whole.
type Hooks struct {
	// TaskSaved is called once a person's task has been created or edited. For a new task, before is empty.
	TaskSaved   func(ctx context.Context, q *dbgen.Queries, task dbgen.Task, before, after *pb.Task) error
	TaskDeleted func(ctx context.Context, q *dbgen.Queries, task uuid.UUID) error
	// Skipped is called with the slots that were given a row and no run.
	Skipped func(ctx context.Context, q *dbgen.Queries, skips []NewRun) error
	// BeforeFinish returns the completions to record. It may change them, or keep a run from completion.
	BeforeFinish func(ctx context.Context, q *dbgen.Queries, completions []core.Completion) ([]core.Completion, error)
	// AfterFinish is called with the runs that have ended, once their retries are queued.
	AfterFinish func(ctx context.Context, q *dbgen.Queries, runs []*FinishedRun) error
}
