package outside

import (
	"errors"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/belfry-scheduler/belfry/services/executor/internal/sandbox"
)

const portMark = "{port}"

// withOwnPort fills a free port into the arguments, and lets the agent connect to it. An agent
// that talks to a server of its own could otherwise run only once at a time on a machine.
func withOwnPort(args []string, policy *sandbox.Policy) ([]string, error) {
	if !slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, portMark) }) {
		return args, nil
	}
	if !policy.AllowBind {
		return nil, errors.New("its command has " + portMark + ", and it is not allowed to listen")
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	port := free.Addr().(*net.TCPAddr).Port
	policy.ConnectPorts = append(policy.ConnectPorts, uint16(port))
	args = slices.Clone(args)
	for i, arg := range args {
		args[i] = strings.ReplaceAll(arg, portMark, strconv.Itoa(port))
	}
	return args, free.Close()
}
