package manage

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"time"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
)

const signInTimeout = 15 * time.Minute

var signInStates = map[string]string{vocab.SignedIn: "(signed in) ", vocab.SignInExpired: "(sign-in expired) "}

type mcpSignIn struct {
	Name             string   `arg:"" help:"Its name or ID."`
	ClientID         string   `placeholder:"ID" help:"An OAuth client that you made at the provider. Default: Belfry registers itself."`
	ReadClientSecret bool     `help:"Read that client's secret from standard input or a hidden prompt."`
	Scope            []string `placeholder:"SCOPE" help:"What to ask for. Default: what the server asks for."`
	Port             uint16   `placeholder:"PORT" help:"The browser comes back to http://127.0.0.1:PORT/callback. Default: any free port."`
}

func (c *mcpSignIn) Run(ctx context.Context, r *console.Remote) error {
	id, err := r.IntegrationID(ctx, vocab.IntegrationMCP, c.Name)
	if err != nil {
		return err
	}
	request := &pb.StartIntegrationSignInRequest{Id: id, ClientId: c.ClientID, Scopes: c.Scope}
	if c.ReadClientSecret {
		if request.ClientSecret, err = console.ReadSecret(ctx, r.IO, "The client's secret"); err != nil {
			return err
		}
	}
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", c.Port))
	if err != nil {
		return console.BadInput("--port: %v", err)
	}
	defer listener.Close()
	request.RedirectUrl = "http://" + listener.Addr().String() + "/callback"
	started, err := r.Integrations.StartIntegrationSignIn(ctx, request)
	if err != nil {
		return integrationFlagNames.Reword(err)
	}
	r.Notef("Open this in a browser on this machine. Every task of your tenant that may use %s will then act as the account that you choose.", c.Name)
	r.Notef("%s", started.AuthorizationUrl)
	query, err := awaitBrowser(ctx, listener)
	if err != nil {
		return err
	}
	server, err := r.Integrations.FinishIntegrationSignIn(ctx, &pb.FinishIntegrationSignInRequest{Query: query})
	if err != nil {
		return err
	}
	return printIntegration(r, "Signed in to", server)
}

// awaitBrowser returns the query with which the browser comes back.
func awaitBrowser(ctx context.Context, listener net.Listener) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, signInTimeout, fmt.Errorf("the browser did not come back within %v", signInTimeout))
	defer cancel()
	answers := make(chan string, 1)
	server := &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !r.URL.Query().Has("state") {
			http.NotFound(w, r)
			return
		}
		// The empty icon keeps the browser from asking this server, which is about to stop, for one.
		fmt.Fprintln(w, `<!DOCTYPE html><title>Belfry</title><link rel="icon" href="data:,">You can close this page. The terminal says how the sign-in went.`)
		select {
		case answers <- r.URL.RawQuery:
		default:
		}
	})}
	go func() { _ = server.Serve(listener) }()
	defer server.Close()
	select {
	case query := <-answers:
		// The page gets a moment in which to reach the browser.
		sending, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		_ = server.Shutdown(sending)
		return query, nil
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

type mcpSignOut struct {
	Name string `arg:"" help:"Its name or ID."`
}

func (c *mcpSignOut) Run(ctx context.Context, r *console.Remote) error {
	id, err := r.IntegrationID(ctx, vocab.IntegrationMCP, c.Name)
	if err != nil {
		return err
	}
	answer, err := r.Integrations.DeleteIntegrationSignIn(ctx, &pb.DeleteIntegrationSignInRequest{Id: id})
	if err != nil {
		return err
	}
	return r.Confirm(answer, "Signed out of %s.", c.Name)
}
