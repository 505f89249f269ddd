package api

import (
	"github.com/google/uuid"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/rpc"
)

const maxSearchBytes = 1000

// checkFilter checks the filters that lists of tasks and of runs share, and returns the group to narrow to, if any.
func checkFilter(group string, kind *string, search string) (*uuid.UUID, error) {
	err := fault.First(
		fault.OneOf("kind", kind, "", vocab.KindPrompt, vocab.KindShell, vocab.KindHandler, vocab.KindMonitor),
		fault.MaxBytes("q", search, maxSearchBytes),
	)
	id, idErr := rpc.FilterID("group_id", group)
	return id, fault.First(err, idErr)
}

// forced reads a force field whose default is true.
func forced(force *bool) bool { return force == nil || *force }
