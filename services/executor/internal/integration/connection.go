package integration

import (
	"context"
	"fmt"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/executor/internal/apptool"
	"github.com/belfry-scheduler/belfry/services/executor/internal/mcptool"
	"github.com/belfry-scheduler/belfry/services/executor/internal/tool"
	"github.com/belfry-scheduler/belfry/services/executor/internal/turn"
	"github.com/belfry-scheduler/belfry/services/internal/catalog"
	"github.com/belfry-scheduler/belfry/services/internal/mcpauth"
	"github.com/belfry-scheduler/belfry/services/internal/netguard"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
)

// A connection is to one version of an app or server.
type connection struct {
	catalog.Integration
	tools []tool.Tool
	// session is nil for an app, and closeApp for a server.
	session  *mcptool.Session
	closeApp func()
	// err is why it could not be reached.
	err error
}

func (c *connection) close() {
	if c.session != nil {
		c.session.Close()
	}
	if c.closeApp != nil {
		c.closeApp()
	}
}

func (c *connection) connect(ctx context.Context, t *turn.Turn) {
	guard := netguard.Guard{AllowPrivate: c.Trusted, PrivateHosts: t.Network.Guard.PrivateHosts}
	i, err := c.Open(ctx, t.Vault)
	switch {
	case err != nil:
	case i.Kind == vocab.IntegrationApp:
		var app tool.Tool
		app, c.closeApp, err = apptool.New(apptool.App{
			Name: i.Name, Description: i.Description, BaseURL: i.Url, Header: i.Header, Credential: i.Credential, Guard: guard,
			MayRedirect: func(ctx context.Context, target, from, to string) bool {
				rules, err := t.Rules(ctx)
				if err != nil {
					return false
				}
				now, there := rules.Integration(c.Id)
				asked, _ := rules.Decide(target, from)
				next, _ := rules.Decide(target, to)
				return there && now.SameSettings(c.Integration) && next != vocab.Deny && !policy.Stricter(next, asked)
			},
		})
		if err == nil {
			c.tools = []tool.Tool{app}
		}
	default:
		c.session, err = c.connectServer(ctx, t, i, guard)
		if err == nil {
			c.tools = c.session.Tools
		}
	}
	if err != nil {
		c.err = fmt.Errorf("%s is unavailable: %w", c.Target(), err)
	}
}

// connectServer connects to i, which is the server with its secrets opened.
func (c *connection) connectServer(ctx context.Context, t *turn.Turn, i *pb.Integration, guard netguard.Guard) (_ *mcptool.Session, err error) {
	server := mcptool.Server{
		Name: i.Name, Command: i.Command, Env: i.Env, Limits: t.Limits, URL: i.Url, Header: i.Header, Credential: i.Credential, Guard: guard,
	}
	if len(i.Command) > 0 {
		if server.Home, err = t.Workspaces.ServerHome(c.Destination()); err != nil {
			return nil, err
		}
	}
	// A credential that an admin gives after a sign-in has expired is meant to replace it.
	if i.SignIn == vocab.SignedIn || i.SignIn == vocab.SignInExpired && i.Credential == "" {
		signIns := mcpauth.Client{Catalog: t.Store.Catalog, Vault: t.Vault, PrivateHosts: guard.PrivateHosts}
		server.Token = func(ctx context.Context, rejected string) (string, error) {
			return signIns.Token(ctx, c.Integration, rejected)
		}
	}
	return mcptool.Connect(ctx, server)
}
