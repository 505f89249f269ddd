package local

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/belfry-scheduler/belfry/services/internal/text"
)

const (
	stopTimeout = 30 * time.Second
	// orphanTimeout bounds the wait for the output of a dead server's children.
	orphanTimeout = 5 * time.Second
	maxTailBytes  = 2 << 10
)

// tether becomes the program in its arguments, and leaves behind a watcher that
// interrupts the process group when standard input closes. The kernel closes it
// when we die, even by SIGKILL. Unlike Pdeathsig, this works on macOS and does
// not depend on the life of one thread. The watcher ignores signals because
// PostgreSQL treats the violent death of any child as a crash.
const tether = `exec 4<&0 </dev/null
{ trap '' HUP INT TERM; read -r _ <&4; kill -INT 0; } >/dev/null 2>&1 3>&- &
exec "$@" 4<&-`

// process is a PostgreSQL program in its own process group that cannot outlive us.
type process struct {
	cmd   *exec.Cmd
	leash io.Closer
	done  chan struct{}
	err   error // valid once done is closed
}

// startProcess runs args as id. The program and its children inherit lock.
func startProcess(id identity, lock *os.File, args ...string) (*process, error) {
	name := filepath.Base(args[0])
	output := &text.Tail{Keep: maxTailBytes}
	// A context would kill the program, where stop lets it finish cleanly.
	cmd := shell(context.Background(), tether, args...)
	cmd.Stdout, cmd.Stderr = output, output
	cmd.ExtraFiles = []*os.File{lock}
	cmd.WaitDelay = orphanTimeout
	leash, err := cmd.StdinPipe()
	if err != nil {
		return nil, fmt.Errorf("run %s: %w", name, err)
	}
	if err := id.start(cmd); err != nil {
		_ = leash.Close()
		return nil, fmt.Errorf("run %s: %w", name, err)
	}
	p := &process{cmd: cmd, leash: leash, done: make(chan struct{})}
	go func() {
		defer close(p.done)
		if err := cmd.Wait(); err != nil {
			p.err = fmt.Errorf("%s: %w", name, withOutput(err, output))
		}
	}()
	return p, nil
}

// shell prepares a script with an environment that holds neither our secrets
// nor the PG* settings meant for some other server.
func shell(ctx context.Context, script string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "/bin/sh", append([]string{"-c", script, "sh"}, args...)...)
	cmd.Dir = "/"
	cmd.Env = []string{"LC_ALL=C", "PATH=" + os.Getenv("PATH"), "LD_LIBRARY_PATH=" + os.Getenv("LD_LIBRARY_PATH")}
	return cmd
}

func (p *process) pid() int { return p.cmd.Process.Pid }

// wait lets the program run to its end, or stops it when ctx is done.
func (p *process) wait(ctx context.Context) error {
	select {
	case <-p.done:
		return p.err
	case <-ctx.Done():
		_ = p.stop()
		return ctx.Err()
	}
}

// stop takes the same path as our own death, so that path is always exercised.
func (p *process) stop() error {
	_ = p.leash.Close()
	select {
	case <-p.done:
	case <-time.After(stopTimeout):
		_ = p.cmd.Process.Kill()
		<-p.done
	}
	return p.err
}

// withOutput adds the end of a program's output to its error.
func withOutput(err error, output *text.Tail) error {
	return fmt.Errorf("%w\n%s", err, strings.TrimSpace(strings.ToValidUTF8(output.String(), "")))
}
