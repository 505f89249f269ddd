package turn

import (
	"errors"

	"github.com/belfry-scheduler/belfry/services/internal/core"
)

// A StopError ends a turn with an outcome, from wherever it is returned. The outcome may be any: a failure, a success or a wait for approval.
type StopError struct{ Outcome core.Outcome }

func (e StopError) Error() string { return e.Outcome.ErrorDetail }

// End ends a turn with any outcome.
func End(outcome core.Outcome) error { return StopError{outcome} }

// Stop is [End] for a failure.
func Stop(class, format string, args ...any) error { return End(core.Failure(class, format, args...)) }

// OutcomeOf returns the outcome of a StopError, and any other error as it is. An outcome that has no result gets the agent's first answer, if it gave one.
func OutcomeOf(err error, firstAnswer string) (core.Outcome, error) {
	stop, ok := errors.AsType[StopError](err)
	switch {
	case !ok:
		return core.Outcome{}, err
	case stop.Outcome.Result == nil:
		return Answer{Text: firstAnswer}.AttachTo(stop.Outcome), nil
	}
	return stop.Outcome, nil
}
