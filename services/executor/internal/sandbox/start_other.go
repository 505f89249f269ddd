//go:build !linux

package sandbox

import (
	"errors"
	"runtime"

	"github.com/belfry-scheduler/belfry/services/executor/internal/supervise"
)

var errUnsupported = errors.New("the sandbox needs Linux, and this is " + runtime.GOOS)

func (*Sandbox) probe() error { return errUnsupported }

func (*Sandbox) start(Policy, supervise.Command) (*supervise.Process, error) {
	return nil, unprepared(errUnsupported)
}

func (Policy) handOver() error { return errUnsupported }
