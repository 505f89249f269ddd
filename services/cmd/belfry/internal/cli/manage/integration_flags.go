package manage

import (
	"context"
	"os"
	"strings"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
	"github.com/belfry-scheduler/belfry/services/internal/datadir"
)

// EndpointFlags reach an integration over HTTP.
type EndpointFlags struct {
	URL            *string `placeholder:"URL" help:"An app's base URL, or an MCP server's endpoint."`
	Header         *string `placeholder:"NAME" help:"The header that carries the credential. Default: Authorization."`
	ReadCredential bool    `help:"Read the header's whole value, such as 'Bearer TOKEN', from standard input or a hidden prompt."`
}

func (f EndpointFlags) fill(ctx context.Context, streams *console.IO, i *pb.Integration, m *console.Mask) error {
	i.Url, i.Header = console.Take(m, "url", f.URL), console.Take(m, "header", f.Header)
	if !f.ReadCredential {
		return nil
	}
	credential, err := console.ReadSecret(ctx, streams, "The credential")
	if err == nil && strings.TrimSpace(credential) == "" {
		return console.BadInput("--read-credential: the value is empty")
	}
	i.Credential = console.Take(m, "credential", &credential)
	return err
}

// CommandFlags start an integration as a program.
type CommandFlags struct {
	Command []string `arg:"" optional:"" help:"After --, the program and its arguments."`
	Env     []string `sep:"none" placeholder:"NAME" help:"Pass on a variable of your own environment, or set NAME=VALUE. Repeatable."`
	EnvFile *string  `placeholder:"FILE" help:"Read lines of NAME=VALUE; - is standard input. With --env, it replaces all the variables."`
}

func (f CommandFlags) fill(_ context.Context, streams *console.IO, i *pb.Integration, m *console.Mask) error {
	i.Command = console.TakeList(m, "command", f.Command)
	if f.EnvFile == nil && len(f.Env) == 0 {
		return nil
	}
	env := map[string]string{}
	if f.EnvFile != nil {
		text, err := console.ReadText("--env-file", *f.EnvFile, streams.In)
		if err != nil {
			return err
		}
		if env, err = datadir.ParseSettings(text); err != nil {
			return console.BadInput("--env-file: %v", err)
		}
	}
	for _, entry := range f.Env {
		name, value, set := strings.Cut(entry, "=")
		if !set {
			value, set = os.LookupEnv(name)
		}
		if !set {
			return console.BadInput("--env: your environment has no variable %.80q", name)
		}
		env[name] = value
	}
	i.Env = console.Take(m, "env", &env)
	return nil
}

type appFlags struct{ EndpointFlags }

func (appFlags) kind() string { return vocab.IntegrationApp }

type mcpFlags struct {
	EndpointFlags
	CommandFlags
}

func (mcpFlags) kind() string { return vocab.IntegrationMCP }

func (f mcpFlags) fill(ctx context.Context, streams *console.IO, i *pb.Integration, m *console.Mask) error {
	if err := f.CommandFlags.fill(ctx, streams, i, m); err != nil {
		return err
	}
	return f.EndpointFlags.fill(ctx, streams, i, m)
}

type agentFlags struct {
	CommandFlags
	ReadPath    []string `sep:"none" placeholder:"DIR" help:"A folder that it may read, beside the system's. Repeatable; replaces the list."`
	AllowedHost []string `placeholder:"HOST" help:"A host that it may reach, such as its model's. Repeatable; replaces the list."`
	ConnectPort []int32  `placeholder:"PORT" help:"A TCP port that it may connect to, on any host. Repeatable; replaces the list."`
	Listen      *bool    `negatable:"" help:"Whether it may listen on a port."`
	AuthMethod  *string  `placeholder:"ID" help:"The ACP method with which to authenticate. Default: chosen when the agent asks."`
}

func (agentFlags) kind() string { return vocab.IntegrationAgent }

func (f agentFlags) fill(ctx context.Context, streams *console.IO, i *pb.Integration, m *console.Mask) error {
	i.ReadPaths, i.AllowedHosts = console.TakeList(m, "read_paths", f.ReadPath), console.TakeList(m, "allowed_hosts", f.AllowedHost)
	i.ConnectPorts = console.TakeList(m, "connect_ports", f.ConnectPort)
	i.Listen, i.AuthMethod = console.Take(m, "listen", f.Listen), console.Take(m, "auth_method", f.AuthMethod)
	return f.CommandFlags.fill(ctx, streams, i, m)
}
