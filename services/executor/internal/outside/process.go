package outside

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	acp "github.com/coder/acp-go-sdk"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/executor/internal/sandbox"
	"github.com/belfry-scheduler/belfry/services/executor/internal/supervise"
	"github.com/belfry-scheduler/belfry/services/executor/internal/turn"
	"github.com/belfry-scheduler/belfry/services/internal/text"
)

const (
	// grace is how long an agent gets for each step of stopping.
	grace = 2 * time.Second
	// stderrBytes is far more than is shown, so that a secret is masked before it is cut.
	stderrBytes = 128 << 10
)

// A process is a running agent and the connection to it.
type process struct {
	child         *supervise.Process
	conn          *acp.Connection
	stdin, stdout *os.File
	stderr        text.Tail
	// toSDK carries what relay does not deal with.
	toSDK *io.PipeWriter
	// silent closes when the agent's output has ended, for the reason in why.
	silent chan struct{}
	why    error
	// unheard is set once a write has failed.
	unheard atomic.Bool
	// exit is set by stop.
	exit supervise.Exit
}

func start(t *turn.Turn, agent *pb.Integration, update func(acp.SessionUpdate), request acp.MethodHandler) (*process, error) {
	program, err := exec.LookPath(agent.Command[0])
	if err == nil {
		// A link's own folder may be out of the sandbox's sight.
		program, err = filepath.EvalSymlinks(program)
	}
	if err != nil {
		return nil, err
	}
	policy := sandbox.Policy{Work: t.Work, Home: t.Home, ReadOnly: append([]string{program}, agent.ReadPaths...), AllowBind: agent.Listen, Proc: true}
	for _, port := range agent.ConnectPorts {
		policy.ConnectPorts = append(policy.ConnectPorts, uint16(port))
	}
	// An agent that dials its ports directly must not be sent to a proxy that has nothing to add.
	if len(agent.ConnectPorts) == 0 || len(agent.AllowedHosts)+len(t.Task.AllowedHosts) > 0 {
		t.Network.Agent, policy.Network = agent, t.Network.Proxy
	}
	args, err := withOwnPort(agent.Command[1:], &policy)
	if err != nil {
		return nil, err
	}
	env := slices.DeleteFunc(t.Env(), func(entry string) bool { return strings.HasPrefix(entry, "TZ=") && agent.Env["TZ"] != "" })
	for name, value := range agent.Env {
		env = append(env, name+"="+value)
	}

	theirIn, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirIn.Close()
	stdout, theirOut, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, stdin.Close())
	}
	defer theirOut.Close()
	p := &process{stdin: stdin, stdout: stdout, stderr: text.Tail{Keep: stderrBytes}, silent: make(chan struct{})}
	p.child, err = t.Sandbox.Start(policy, supervise.Command{
		Path: program, Args: args, Env: env, Stdin: theirIn, Stdout: theirOut, Stderr: &p.stderr, Limits: t.Limits,
	})
	if err != nil {
		return nil, errors.Join(err, stdin.Close(), stdout.Close())
	}

	var fromRelay io.Reader
	fromRelay, p.toSDK = io.Pipe()
	p.conn = acp.NewConnection(request, p, fromRelay)
	// The SDK logs what it cannot parse, secrets and all.
	p.conn.SetLogger(slog.New(slog.DiscardHandler))
	go func() {
		defer close(p.silent)
		p.why = relay(stdout, p.toSDK, update)
	}()
	return p, nil
}

type reply[T any] struct {
	value T
	err   error
}

// send makes a request without blocking, as a write to an agent that does not read would.
func send[T any](p *process, method string, params any) <-chan reply[T] {
	answered, result := make(chan reply[T], 1), make(chan reply[T], 1)
	go func() {
		value, err := acp.SendRequest[T](p.conn, context.Background(), method, params)
		if err != nil {
			err = fmt.Errorf("answered %s with an error: %w", method, err)
		}
		answered <- reply[T]{value, err}
	}()
	go func() {
		var r reply[T]
		select {
		case r = <-answered:
		case <-p.silent:
			// The answer may have been the last thing that the agent wrote.
			select {
			case r = <-answered:
			case <-time.After(grace):
				r.err = p.why
			case <-p.conn.Done():
				r.err = p.why
			}
		}
		if p.unheard.Load() && r.err != nil {
			r.err = errGone
		}
		result <- r
	}()
	return result
}

func await[T any](ctx context.Context, result <-chan reply[T]) (value T, err error) {
	select {
	case r := <-result:
		return r.value, r.err
	case <-ctx.Done():
		return value, context.Cause(ctx)
	}
}

// Write sends to the agent, and remembers if it no longer listens.
func (p *process) Write(line []byte) (int, error) {
	n, err := p.stdin.Write(line)
	if err != nil {
		p.unheard.Store(true)
	}
	return n, err
}

func (p *process) cancel(session acp.SessionId) {
	stuck := time.AfterFunc(grace, func() { _ = p.stdin.Close() })
	defer stuck.Stop()
	// An agent that cannot be told is stopped all the same.
	_ = p.conn.SendNotification(context.Background(), acp.AgentMethodSessionCancel, acp.CancelNotification{SessionId: session})
}

// stop returns once every process is gone and no update is being handled.
func (p *process) stop() {
	_ = p.stdin.Close()
	p.child.Stop(grace)
	p.exit, _ = p.child.Wait() // The turn's outcome does not depend on how the process ended.
	_ = errors.Join(p.stdout.Close(), p.toSDK.Close())
	<-p.silent
}
