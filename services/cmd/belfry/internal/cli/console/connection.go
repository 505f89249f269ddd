package console

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"

	"github.com/belfry-scheduler/belfry/pkg/client"
	"github.com/belfry-scheduler/belfry/services/internal/rpc"
)

// callTimeout keeps a script from hanging on a server that has stopped answering.
const callTimeout = time.Minute

const startAdvice = "Start it with `belfry up`, or name another with --server."

var errServerIsURL = BadInput("--server takes the gRPC address as HOST:PORT, not a URL")

// Connection is the flags of every command that calls the API.
type Connection struct {
	Server     string `group:"Connection" env:"BELFRY_SERVER" placeholder:"HOST:PORT" help:"The API's gRPC address. Default: that of 'belfry login', or the Belfry on this machine."`
	Token      string `group:"Connection" env:"BELFRY_TOKEN" placeholder:"TOKEN" help:"An API token. Default: that of 'belfry login', or the local admin's."`
	TLS        bool   `group:"Connection" env:"BELFRY_SERVER_TLS" help:"Reach --server over TLS."`
	ServerCA   string `group:"Connection" name:"server-ca" env:"BELFRY_SERVER_CA" placeholder:"FILE" help:"The authority of the server's certificate. Implies --tls."`
	ClientCert string `group:"Connection" env:"BELFRY_CLIENT_CERT" placeholder:"FILE" help:"A certificate, for a server that asks for one. Implies --tls."`
	ClientKey  string `group:"Connection" env:"BELFRY_CLIENT_KEY" placeholder:"FILE" help:"Its key."`
	DataDir    string `group:"Connection" env:"BELFRY_DATA_DIR" placeholder:"DIR" help:"The data directory of a local Belfry. Default: that of the one started last."`
	Team       string `group:"Connection" env:"BELFRY_TEAM" placeholder:"TEAM" help:"Work with the tasks, secrets and other things of this team, by name or ID. Default: your own."`
	JSON       bool   `help:"Print JSON, spelled as in the REST API."`

	client *client.Client
}

// A Remote is what a command needs to call the API and to show the answer.
type Remote struct {
	*client.Client
	Printer
	// InTeam is whether the calls are about a team's things.
	InTeam bool
}

// ProvideRemote is called by kong for each Run or Provide method that takes a *Remote. They share one connection.
func (c *Connection) ProvideRemote(ctx context.Context, streams *IO) (_ *Remote, err error) {
	if c.client == nil {
		err = c.connect(ctx)
	}
	return &Remote{c.client, Printer{streams, c.JSON}, c.Team != ""}, err
}

// connect dials twice for a team: to look it up, and then to act for it.
func (c *Connection) connect(ctx context.Context) (err error) {
	if c.client, err = c.dial(); err != nil || c.Team == "" {
		return err
	}
	id, err := (&Remote{Client: c.client}).TeamID(ctx, c.Team)
	if err = cmp.Or(err, c.AfterRun()); err == nil {
		c.client, err = c.dial(client.WithTeam(id))
	}
	return err
}

// AfterRun is called by kong once the command is over.
func (c *Connection) AfterRun() error {
	open := c.client
	if open == nil {
		return nil
	}
	c.client = nil
	return open.Close()
}

func (c *Connection) dial(opts ...grpc.DialOption) (*client.Client, error) {
	token := strings.TrimSpace(c.Token)
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, BadInput("--token has characters that no API token has")
	}
	if token != "" {
		return c.dialAs(token, opts...)
	}
	switch login, err := c.keptLogin(); {
	case err != nil:
		return nil, err
	case login.Token != "":
		return login.Dial(append(opts, adviseLogin)...)
	case c.Server == "":
		return client.Local(c.DataDir, append(opts, guardCalls(startAdvice))...)
	case isURL(c.Server):
		return nil, errServerIsURL
	}
	// The local admin's token is no fallback, since a mistyped address would hand it to a stranger.
	return nil, BadInput("--server needs an API token: give --token or BELFRY_TOKEN, or run `belfry login`")
}

// dialAs sends the given token, or none if that is empty.
func (c *Connection) dialAs(token string, opts ...grpc.DialOption) (*client.Client, error) {
	if c.Server != "" {
		return c.dialServer(token, opts)
	}
	addr, err := client.LocalAddress(c.DataDir)
	if err != nil {
		return nil, err
	}
	return client.New(addr, token, append(opts, guardCalls(startAdvice))...)
}

func isURL(server string) bool {
	return strings.HasPrefix(server, "http://") || strings.HasPrefix(server, "https://")
}

func (c *Connection) dialServer(token string, opts []grpc.DialOption) (*client.Client, error) {
	if isURL(c.Server) {
		return nil, errServerIsURL
	}
	opts = append(opts, guardCalls("Check that it is running, that --server is its gRPC address, and whether it needs --tls."))
	if c.TLS || c.ServerCA+c.ClientCert+c.ClientKey != "" {
		secure, err := rpc.TLS{TLSCA: c.ServerCA, TLSCert: c.ClientCert, TLSKey: c.ClientKey}.ClientConfig()
		if err != nil {
			return nil, BadInput("%s", strings.NewReplacer("--tls-ca", "--server-ca", "--tls-", "--client-").Replace(err.Error()))
		}
		opts = append(opts, grpc.WithTransportCredentials(credentials.NewTLS(secure)))
	}
	return client.New(c.Server, token, opts...)
}

// guardCalls bounds each call, and adds advice to the error when no server was reached.
func guardCalls(advice string) grpc.DialOption {
	return grpc.WithChainUnaryInterceptor(func(
		ctx context.Context, method string, req, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, opts ...grpc.CallOption,
	) error {
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		var reached peer.Peer
		err := invoke(ctx, method, req, reply, conn, append(opts, grpc.Peer(&reached))...)
		switch code := status.Code(err); {
		case code == codes.Unavailable && reached.Addr == nil:
			return status.Errorf(code, "cannot reach Belfry at %s: %s\n%s", conn.Target(), dialCause(err), advice)
		case code == codes.DeadlineExceeded:
			return fmt.Errorf("no answer from Belfry at %s: %w", conn.Target(), err)
		default:
			return err
		}
	})
}

// dialCause returns the last clause of gRPC's nested account of a failed dial, such as "connection refused".
func dialCause(err error) string {
	clauses := strings.Split(status.Convert(err).Message(), ": ")
	return strings.Trim(clauses[len(clauses)-1], `"\`)
}
