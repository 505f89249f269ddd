package mcptool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/belfry-scheduler/belfry/services/executor/internal/runlog"
	"github.com/belfry-scheduler/belfry/services/executor/internal/supervise"
	"github.com/belfry-scheduler/belfry/services/internal/text"
)

const (
	// exitGrace is how long a server has after its input closes, and again after SIGTERM.
	exitGrace   = 2 * time.Second
	stderrBytes = 2 << 10
	defaultPath = "/usr/local/bin:/usr/bin:/bin"
)

// networkVariables say how this machine reaches the network. A server needs them as much as the executor does.
var networkVariables = []string{
	"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "all_proxy", "no_proxy",
	"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "NODE_USE_ENV_PROXY", "REQUESTS_CA_BUNDLE",
}

// variables returns a command's own variables, over the executor's networkVariables.
func (s Server) variables() map[string]string {
	env := map[string]string{}
	for _, name := range networkVariables {
		if value, set := os.LookupEnv(name); set && len(s.Command) > 0 {
			env[name] = value
		}
	}
	maps.Copy(env, s.Env)
	return env
}

func spawn(server Server, mask runlog.Mask) (_ link, err error) {
	dir, err := os.MkdirTemp("", "belfry-mcp-")
	if err != nil {
		return link{}, err
	}
	stdin, toServer, inErr := os.Pipe()
	fromServer, stdout, outErr := os.Pipe()
	defer stdin.Close()
	defer stdout.Close()
	release := func() { _ = errors.Join(toServer.Close(), fromServer.Close(), os.RemoveAll(dir)) }
	defer func() {
		if err != nil {
			release()
		}
	}()
	if err := errors.Join(inErr, outErr); err != nil {
		return link{}, err
	}

	// PATH is the executor's, since that is where an admin's npx or uvx is found.
	env := map[string]string{"PATH": cmp.Or(os.Getenv("PATH"), defaultPath), "LANG": "C.UTF-8", "HOME": cmp.Or(server.Home, dir), "TMPDIR": dir}
	maps.Copy(env, server.variables())
	stderr := &text.Tail{Keep: mask.Reach() + stderrBytes}
	command := supervise.Command{Args: server.Command[1:], Dir: dir, Stdin: stdin, Stdout: stdout, Stderr: stderr, Limits: server.Limits}
	for name, value := range env {
		if name == "" || strings.Contains(name, "=") {
			return link{}, fmt.Errorf("%.80q is not a variable's name", name)
		}
		command.Env = append(command.Env, name+"="+value)
	}
	if command.Path, err = lookPath(server.Command[0], env["PATH"]); err != nil {
		return link{}, err
	}
	process, err := supervise.Start(command)
	if err != nil {
		return link{}, err
	}
	return link{
		transport: &mcp.IOTransport{Reader: fromServer, Writer: toServer, MaxLineLength: maxMessageBytes},
		alive:     context.Background(),
		agreed:    func(string) {},
		close: sync.OnceValue(func() (lastWords string) {
			defer release()
			// The protocol's order: close the input, then SIGTERM, then SIGKILL.
			_ = toServer.Close()
			defer time.AfterFunc(exitGrace, func() { process.Stop(exitGrace) }).Stop()
			if exit, err := process.Wait(); err == nil && exit.Code != 0 {
				lastWords = fmt.Sprintf("; it exited with code %d", exit.Code)
			}
			if said := maskedEnd(stderr, mask); said != "" {
				lastWords += "; its standard error ends: " + said
			}
			return lastWords
		}),
	}, nil
}

// lookPath searches the server's PATH, which exec.LookPath cannot be given.
func lookPath(name, path string) (string, error) {
	if strings.Contains(name, "/") {
		return filepath.Abs(name)
	}
	for _, dir := range filepath.SplitList(path) {
		if found, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(found) {
			return found, nil
		}
	}
	return "", fmt.Errorf("the command %.200q is not in PATH", name)
}

// maskedEnd returns the end of a stream. The tail must keep more than the mask's reach, because that much is dropped after a cut.
func maskedEnd(stream *text.Tail, mask runlog.Mask) string {
	s := mask.Text(stream.String())
	if stream.Cut {
		// The start may be the end of a secret, which the mask cannot know.
		s = s[min(len(s), mask.Reach()):]
	}
	return strings.TrimSpace(text.Clean(s))
}
