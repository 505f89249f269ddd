// Package sso signs people in through an OpenID Connect provider, with the authorization code flow and PKCE.
package sso

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/google/uuid"
	"golang.org/x/oauth2"

	"github.com/belfry-scheduler/belfry/services/internal/accounts"
)

const (
	// providerTimeout bounds each request to the provider.
	providerTimeout = 10 * time.Second
	// MaxSubjectBytes is the standard's limit.
	MaxSubjectBytes = 255
)

// Why a sign-in fails before it is known who is asking.
var (
	ErrUnreachable = errors.New("the provider could not be asked")
	ErrWrongState  = errors.New("the answer is not for a sign-in that this browser began")
	ErrDeclined    = errors.New("the provider declined")
	ErrUnverified  = errors.New("the provider's answer could not be verified")
)

// A Client is Belfry as its provider knows it.
type Client struct {
	Options
	accounts    *accounts.Store
	redirectURL string
	web         *http.Client
	// provider is looked up at the first sign-in, so that Belfry starts while it is away.
	provider atomic.Pointer[oidc.Provider]
}

// New returns a client whose provider sends browsers back to redirectURL, or nil if the options name no provider.
func New(opts Options, store *accounts.Store, redirectURL string) *Client {
	if opts.Issuer == "" {
		return nil
	}
	// Sign-ins are too rare for a kept connection to pay.
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}
	return &Client{Options: opts, accounts: store, redirectURL: redirectURL, web: &http.Client{Transport: transport, Timeout: providerTimeout}}
}

// An Attempt is the secrets of one sign-in. Its browser keeps them, so any copy of the api can finish it.
type Attempt struct{ State, Nonce, Verifier string }

// Begin returns the provider's page for a new attempt.
func (c *Client) Begin(ctx context.Context) (string, Attempt, error) {
	_, config, err := c.discover(oidc.ClientContext(ctx, c.web))
	if err != nil {
		return "", Attempt{}, err
	}
	a := Attempt{State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier()}
	return config.AuthCodeURL(a.State, oidc.Nonce(a.Nonce), oauth2.S256ChallengeOption(a.Verifier)), a, nil
}

// Finish checks the query with which a browser came back, and returns a token for that browser.
func (c *Client) Finish(ctx context.Context, a Attempt, answer url.Values) (string, error) {
	switch {
	case a.State == "" || a.Nonce == "" || answer.Get("state") != a.State:
		return "", ErrWrongState
	case answer.Has("iss") && answer.Get("iss") != c.Issuer:
		return "", fmt.Errorf("%w: it is from the issuer %.200q", ErrUnverified, answer.Get("iss"))
	case answer.Has("error"):
		return "", fmt.Errorf("%w: %.80q, %.200q", ErrDeclined, answer.Get("error"), answer.Get("error_description"))
	}
	person, err := c.identify(oidc.ClientContext(ctx, c.web), a, answer.Get("code"))
	if err != nil {
		return "", err
	}
	tenant, err := c.TenantID(ctx)
	if err != nil {
		return "", err
	}
	identity := accounts.Identity{Issuer: c.Issuer, Subject: person.text("sub")}
	token, err := c.accounts.SignInAs(ctx, tenant, c.entitle(identity, person))
	if err != nil {
		return "", fmt.Errorf("%q, whose subject is %q and whose groups are %.80q: %w", person.name(), identity.Subject, person.list(c.groupsClaim()), err)
	}
	return token, nil
}

// TenantID returns the tenant that people sign in to.
func (c *Client) TenantID(ctx context.Context) (uuid.UUID, error) {
	id, err := c.accounts.FindTenant(ctx, c.Tenant)
	if err != nil {
		return id, fmt.Errorf("--oidc-tenant: %w", err)
	}
	return id, nil
}

func (c *Client) discover(ctx context.Context) (*oidc.Provider, *oauth2.Config, error) {
	provider := c.provider.Load()
	if provider == nil {
		var err error
		if provider, err = oidc.NewProvider(ctx, c.Issuer); err != nil {
			return nil, nil, fmt.Errorf("%w: %.500s", ErrUnreachable, err.Error())
		}
		c.provider.Store(provider)
	}
	scopes := c.Scopes
	if len(scopes) == 0 {
		scopes = []string{"profile", "email"}
		// Some providers refuse a scope that they do not know.
		if offered := (claims{}); provider.Claims(&offered) == nil && slices.Contains(offered.list("scopes_supported"), "groups") {
			scopes = append(scopes, "groups")
		}
	}
	if !slices.Contains(scopes, oidc.ScopeOpenID) {
		scopes = slices.Concat([]string{oidc.ScopeOpenID}, scopes)
	}
	return provider, &oauth2.Config{ClientID: c.ClientID, ClientSecret: c.ClientSecret, Endpoint: provider.Endpoint(), RedirectURL: c.redirectURL, Scopes: scopes}, nil
}

// identify trades a code for what the provider says of the person.
func (c *Client) identify(ctx context.Context, a Attempt, code string) (claims, error) {
	provider, config, err := c.discover(ctx)
	if err != nil {
		return nil, err
	}
	tokens, err := config.Exchange(ctx, code, oauth2.VerifierOption(a.Verifier))
	if _, refused := errors.AsType[*oauth2.RetrieveError](err); refused {
		return nil, fmt.Errorf("%w: %.500s", ErrDeclined, err.Error())
	} else if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	person, err := c.verify(ctx, provider, tokens, a.Nonce)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnverified, err)
	}
	if person[c.groupsClaim()] != nil && person["email"] != nil || provider.UserInfoEndpoint() == "" {
		return person, nil
	}
	return withUserInfo(ctx, provider, tokens, person)
}

// verify checks the ID token. The library sees to its issuer, audience, expiry and signature, and fetches the keys again when it meets a new one.
func (c *Client) verify(ctx context.Context, provider *oidc.Provider, tokens *oauth2.Token, nonce string) (person claims, err error) {
	raw, _ := tokens.Extra("id_token").(string)
	token, err := provider.Verifier(&oidc.Config{ClientID: c.ClientID}).Verify(ctx, raw)
	if err == nil {
		err = token.Claims(&person)
	}
	switch party := person.text("azp"); {
	case err != nil:
		return nil, err
	case token.Nonce != nonce:
		return nil, errors.New("the nonce is that of another sign-in")
	case party != c.ClientID && (party != "" || len(token.Audience) > 1):
		return nil, errors.New("the token was issued to another client of its audience")
	case token.Subject == "" || len(token.Subject) > MaxSubjectBytes:
		return nil, fmt.Errorf("the subject must have 1 to %d bytes", MaxSubjectBytes)
	}
	return person, nil
}

// withUserInfo adds the claims that a provider leaves out of its ID tokens.
func withUserInfo(ctx context.Context, provider *oidc.Provider, tokens *oauth2.Token, person claims) (claims, error) {
	info, err := provider.UserInfo(ctx, oauth2.StaticTokenSource(tokens))
	if err != nil {
		return nil, fmt.Errorf("%w: %.500s", ErrUnreachable, err.Error())
	}
	var all claims
	if err := info.Claims(&all); err != nil || info.Subject != person.text("sub") {
		return nil, fmt.Errorf("%w: its user info is not about the ID token's subject", ErrUnverified)
	}
	// What one source says of its address is not true of the other's.
	if person["email"] != nil && person.text("email") != all.text("email") {
		delete(all, "email_verified")
	}
	maps.Copy(all, person)
	return all, nil
}
