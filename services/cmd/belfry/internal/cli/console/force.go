package console

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/belfry-scheduler/belfry/services/internal/fault"
)

// ForceFlag is for a command that removes something which tasks may use.
type ForceFlag struct {
	Force bool `help:"Remove it without asking, even if tasks use it."`
}

// A Removal is a call of the API that is refused without force if tasks use what it removes.
type Removal func(force bool) (*emptypb.Empty, error)

// Remove makes the call, and then prints done. If tasks use the thing, it asks first on a terminal, and otherwise names them afterwards.
func (f ForceFlag) Remove(ctx context.Context, r *Remote, done string, call Removal) error {
	return f.remove(ctx, r, done, call, true)
}

// RemoveIfConfirmed is Remove, except that it refuses if it has no terminal to ask on and no --force.
func (f ForceFlag) RemoveIfConfirmed(ctx context.Context, r *Remote, done string, call Removal) error {
	return f.remove(ctx, r, done, call, f.Force)
}

func (f ForceFlag) remove(ctx context.Context, r *Remote, done string, call Removal, mayForceUnasked bool) error {
	answer, err := call(false)
	switch inUse, terminal := fault.FromStatus(status.Convert(err)), Terminal(r.In); {
	case inUse.Field != "force":
	case terminal != nil && !f.Force:
		fmt.Fprint(r.Err, OneLine("Note that "+inUse.Reason+". Remove it? [y/N]")+" ")
		if !agrees(ctx, terminal) {
			return errors.New("nothing was removed")
		}
		answer, err = call(true)
	case mayForceUnasked:
		if answer, err = call(true); err == nil {
			r.Notef("Note that %s.", inUse.Reason)
		}
	default:
		return fmt.Errorf("nothing was removed, because %s: pass --force to remove it all the same", inUse.Reason)
	}
	if err != nil {
		return err
	}
	return r.Confirm(answer, "%s", done)
}

// agrees reads an answer to a question. Ctrl-C is a no.
func agrees(ctx context.Context, terminal *os.File) bool {
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(terminal).ReadString('\n')
		answer <- line
	}()
	select {
	case <-ctx.Done():
		return false
	case line := <-answer:
		return strings.HasPrefix(strings.ToLower(line), "y")
	}
}
