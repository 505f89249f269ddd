package console

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/belfry-scheduler/belfry/pkg/client"
	"github.com/belfry-scheduler/belfry/services/internal/vault"
)

// A Login is what `belfry login` keeps: a token, and the only server to which it may be sent.
type Login struct {
	Server     string `json:"server,omitempty"`
	TLS        bool   `json:"tls,omitempty"`
	ServerCA   string `json:"server_ca,omitempty"`
	ClientCert string `json:"client_cert,omitempty"`
	ClientKey  string `json:"client_key,omitempty"`
	DataDir    string `json:"data_dir,omitempty"`
	Token      string `json:"token"`
}

// loginFile is in a folder that the sandbox hides from agents.
func loginFile() string { return filepath.Join(client.DefaultDataDir(), "login.json") }

// ReadLogin returns the login that is kept, which has no token if there is none.
func ReadLogin() (login Login, err error) {
	content, err := os.ReadFile(loginFile())
	if errors.Is(err, fs.ErrNotExist) {
		return login, nil
	} else if err == nil {
		err = json.Unmarshal(content, &login)
	}
	if err != nil {
		return Login{}, fmt.Errorf("reading %s, which `belfry login` replaces: %w", loginFile(), err)
	}
	return login, nil
}

// Keep writes the login where only this account can read it.
func (l Login) Keep() error {
	content, err := json.Marshal(l)
	if err != nil {
		return err
	}
	return vault.WriteText(loginFile(), string(content))
}

// ForgetLogin deletes the login that is kept.
func ForgetLogin() error { return os.Remove(loginFile()) }

// Login returns a login, as yet with no token, for the server that the flags name. Its paths hold in any folder.
func (c *Connection) Login() (login Login, err error) {
	login = Login{Server: c.Server, TLS: c.TLS, ServerCA: c.ServerCA, ClientCert: c.ClientCert, ClientKey: c.ClientKey}
	if c.Server == "" {
		login.DataDir, err = client.LocalDataDir(c.DataDir)
	}
	for _, path := range []*string{&login.ServerCA, &login.ClientCert, &login.ClientKey, &login.DataDir} {
		if *path != "" && err == nil {
			*path, err = filepath.Abs(*path)
		}
	}
	return login, err
}

// keptLogin returns the login that is kept, unless the flags name another server.
func (c *Connection) keptLogin() (Login, error) {
	kept, err := ReadLogin()
	if err != nil || c.Server+c.DataDir == "" {
		return kept, err
	}
	named, err := c.Login()
	if err != nil || named.Server != kept.Server || named.DataDir != kept.DataDir {
		return Login{}, err
	}
	return kept, nil
}

// Dial connects to the login's server, with its token if it has one.
func (l Login) Dial(opts ...grpc.DialOption) (*client.Client, error) {
	c := Connection{Server: l.Server, TLS: l.TLS, ServerCA: l.ServerCA, ClientCert: l.ClientCert, ClientKey: l.ClientKey, DataDir: l.DataDir}
	return c.dialAs(l.Token, opts...)
}

// adviseLogin says what to do about a kept token that is refused.
var adviseLogin = grpc.WithChainUnaryInterceptor(func(
	ctx context.Context, method string, req, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, opts ...grpc.CallOption,
) error {
	err := invoke(ctx, method, req, reply, conn, opts...)
	if status.Code(err) == codes.Unauthenticated {
		return status.Error(codes.Unauthenticated, "your sign-in has ended: run `belfry login` again, or `belfry logout`")
	}
	return err
})
