// Package mcpauth signs a tenant in to a hosted MCP server with OAuth, and keeps its access token fresh.
package mcpauth

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/catalog"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/netguard"
	"github.com/belfry-scheduler/belfry/services/internal/vault"
)

const (
	// requestTimeout is below the time for which PostgreSQL lets a transaction idle, since tokens are asked for under a row's lock.
	requestTimeout = 10 * time.Second
	attemptLife    = 15 * time.Minute
)

var errNoAttempt = fault.Conflict("this sign-in is not the latest, has been used, or is over 15 minutes old: start another")

// A Client holds the sign-ins of all tenants.
type Client struct {
	Catalog *catalog.Store
	Vault   vault.Vault
	// PrivateHosts is as in netguard.Guard.
	PrivateHosts func(context.Context) (netguard.Hosts, error)
}

// stored is what is sealed beside an integration. An attempt leaves the grant in use until it succeeds.
type stored struct {
	Grant   *grant
	Attempt *attempt
}

// A grant is Belfry's standing with an authorization server.
type grant struct {
	Config   oauth2.Config
	Resource string
	Token    *oauth2.Token
}

// An attempt is a sign-in that waits for the browser to come back.
type attempt struct {
	Grant                   grant
	State, Verifier, Issuer string
	// NamesIssuer is whether the authorization server has promised to name itself in its answer.
	NamesIssuer bool
	Until       time.Time
}

// web follows no redirect, which could take a code or a token elsewhere. It keeps no connection open.
func (c Client) web(server catalog.Integration) *http.Client {
	return &http.Client{
		Transport: oneUse{netguard.Guard{AllowPrivate: server.Trusted, PrivateHosts: c.PrivateHosts}.Transport()}, Timeout: requestTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

type oneUse struct{ next http.RoundTripper }

func (o oneUse) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Close = true
	return o.next.RoundTrip(r)
}

// Start returns the URL at which an admin lets Belfry use a server.
func (c Client) Start(ctx context.Context, tenant, id uuid.UUID, req *pb.StartIntegrationSignInRequest) (string, error) {
	server, err := catalog.ChangeSignIn(ctx, c.Catalog, c.Vault, tenant, id, func(*catalog.Integration, *stored) error { return nil })
	if err != nil {
		return "", err
	}
	if server.Kind != vocab.IntegrationMCP || server.Url == "" {
		return "", fault.Conflict("only an MCP server with a URL has a sign-in")
	}
	whole, err := server.Open(ctx, c.Vault)
	if err != nil {
		return "", err
	}
	p, err := discover(ctx, c.web(server), whole.Url)
	if err != nil {
		return "", fault.Conflict("Belfry cannot sign in to %s: %.500v", server.Name, err)
	}
	config, err := p.client(ctx, c.web(server), req)
	if err != nil {
		return "", err
	}
	a := &attempt{
		Grant: grant{Config: config, Resource: p.resource}, State: server.Id + "." + rand.Text(), Verifier: oauth2.GenerateVerifier(),
		Issuer: p.Issuer, NamesIssuer: p.AuthorizationResponseIssParameterSupported, Until: time.Now().Add(attemptLife),
	}
	_, err = catalog.ChangeSignIn(ctx, c.Catalog, c.Vault, tenant, id, func(now *catalog.Integration, s *stored) error {
		if now.Destination() != server.Destination() {
			return fault.Conflict("the server's URL has just changed: start again")
		}
		s.Attempt = a
		return nil
	})
	return config.AuthCodeURL(a.State, oauth2.S256ChallengeOption(a.Verifier), oauth2.SetAuthURLParam("resource", p.resource)), err
}

// client returns the OAuth client that the request names, or else registers one.
func (p provider) client(ctx context.Context, web *http.Client, req *pb.StartIntegrationSignInRequest) (oauth2.Config, error) {
	config := oauth2.Config{
		ClientID: req.ClientId, ClientSecret: req.ClientSecret, RedirectURL: req.RedirectUrl, Scopes: req.Scopes,
		Endpoint: oauth2.Endpoint{AuthURL: p.AuthorizationEndpoint, TokenURL: p.TokenEndpoint, AuthStyle: oauth2.AuthStyleInParams},
	}
	if len(config.Scopes) == 0 {
		config.Scopes = p.scopes
	}
	// Some providers give a refresh token only for this scope. Asked for alone, it would replace their default scopes.
	if len(config.Scopes) > 0 && slices.Contains(p.ScopesSupported, "offline_access") && !slices.Contains(config.Scopes, "offline_access") {
		config.Scopes = append(slices.Clone(config.Scopes), "offline_access")
	}
	method := p.authMethod(config.ClientID == "")
	if config.ClientID == "" {
		if p.RegistrationEndpoint == "" {
			return config, fault.Invalid("client_id", "is required, because the server does not register clients itself: make one there, with the redirect URL %s", req.RedirectUrl)
		}
		kind := "web"
		if strings.HasPrefix(req.RedirectUrl, "http:") {
			kind = "native"
		}
		registered, err := oauthex.RegisterClient(ctx, p.RegistrationEndpoint, &oauthex.ClientRegistrationMetadata{
			ClientName: "Belfry", ApplicationType: kind, RedirectURIs: []string{req.RedirectUrl}, TokenEndpointAuthMethod: method,
			GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"}, Scope: strings.Join(config.Scopes, " "),
		}, web)
		if err != nil {
			return config, fault.Conflict("the server did not register Belfry as a client: %.500v", err)
		}
		config.ClientID, config.ClientSecret, method = registered.ClientID, registered.ClientSecret, cmp.Or(registered.TokenEndpointAuthMethod, method)
	}
	if config.ClientSecret != "" && method == "client_secret_basic" {
		config.Endpoint.AuthStyle = oauth2.AuthStyleInHeader
	}
	return config, nil
}

// authMethod chooses how the client proves itself to the token endpoint. Basic is the default of a provider that lists none.
func (p provider) authMethod(mayBePublic bool) string {
	switch supported := p.TokenEndpointAuthMethodsSupported; {
	case mayBePublic && slices.Contains(supported, "none"):
		return "none"
	case slices.Contains(supported, "client_secret_post"):
		return "client_secret_post"
	}
	return "client_secret_basic"
}

// Finish takes the query with which the browser came back, and stores the tokens that it is worth.
func (c Client) Finish(ctx context.Context, tenant uuid.UUID, query string) (*pb.Integration, error) {
	answer, err := url.ParseQuery(strings.TrimPrefix(query, "?"))
	prefix, _, _ := strings.Cut(answer.Get("state"), ".")
	id, idErr := uuid.Parse(prefix)
	if err != nil || idErr != nil {
		return nil, fault.Invalid("query", "must be that of the URL to which the browser was sent back")
	}
	server, err := catalog.ChangeSignIn(ctx, c.Catalog, c.Vault, tenant, id, func(server *catalog.Integration, s *stored) (err error) {
		a := s.Attempt
		switch {
		case a == nil || subtle.ConstantTimeCompare([]byte(a.State), []byte(answer.Get("state"))) != 1 || time.Now().After(a.Until):
			return errNoAttempt
		case (a.NamesIssuer || answer.Has("iss")) && answer.Get("iss") != a.Issuer:
			return fault.Conflict("the answer is not from the authorization server that was asked")
		case answer.Has("error"):
			return fault.Conflict("the sign-in was refused: %.300q", strings.TrimSpace(answer.Get("error")+" "+answer.Get("error_description")))
		}
		a.Grant.Token, err = a.Grant.Config.Exchange(context.WithValue(ctx, oauth2.HTTPClient, c.web(*server)), answer.Get("code"),
			oauth2.VerifierOption(a.Verifier), oauth2.SetAuthURLParam("resource", a.Grant.Resource))
		if err != nil {
			return fault.Conflict("the sign-in gave no token: %v", reason(err))
		}
		*s, server.SignIn, server.NewSignIn = stored{Grant: &a.Grant}, vocab.SignedIn, true
		return nil
	})
	return server.Integration, err
}

// SignOut forgets a server's tokens.
func (c Client) SignOut(ctx context.Context, tenant, id uuid.UUID) error {
	_, err := catalog.ChangeSignIn(ctx, c.Catalog, c.Vault, tenant, id, func(server *catalog.Integration, s *stored) error {
		*s, server.SignIn = stored{}, ""
		return nil
	})
	return err
}

// reason leaves out the body of a token endpoint's answer, which may quote a secret.
func reason(err error) error {
	if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return fmt.Errorf("the authorization server answered %d %.80q", refused.Response.StatusCode, refused.ErrorCode)
	}
	return err
}
