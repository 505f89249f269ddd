package mcpauth

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"

	"github.com/google/uuid"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/catalog"
)

var errExpired = errors.New("the sign-in has expired or was revoked")

// Token returns a server's access token, after a refresh if it has expired or is the one that the server rejected.
// Executors take turns under the row's lock, because a provider may revoke everything when a refresh token is used twice.
func (c Client) Token(ctx context.Context, server catalog.Integration, rejected string) (token string, err error) {
	id, err := uuid.Parse(server.Id)
	if err != nil {
		return "", err
	}
	// A cancel between the refresh and the commit would lose the only token that still works.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*requestTimeout)
	defer cancel()
	var failure error
	_, err = catalog.ChangeSignIn(ctx, c.Catalog, c.Vault, server.TenantID, id, func(now *catalog.Integration, s *stored) error {
		switch {
		case s.Grant == nil || now.Destination() != server.Destination():
			failure = errExpired
		case !s.Grant.Token.Valid() || s.Grant.Token.AccessToken == rejected:
			if failure = s.Grant.refresh(context.WithValue(ctx, oauth2.HTTPClient, c.web(*now))); errors.Is(failure, errExpired) {
				s.Grant, now.SignIn = nil, vocab.SignInExpired
			}
		}
		if failure == nil {
			token = s.Grant.Token.AccessToken
		}
		return nil
	})
	switch {
	case err != nil:
		// A database error is not shown to the task's owner.
		return "", errors.New("its sign-in could not be read or stored")
	case errors.Is(failure, errExpired):
		return "", fmt.Errorf("%w: an admin must run `belfry mcp sign-in %s`", failure, server.Name)
	}
	return token, failure
}

func (g *grant) refresh(ctx context.Context) error {
	if g.Token.RefreshToken == "" {
		return errExpired
	}
	// This is the one way in which the library sends a refresh with the resource, which MCP requires.
	request := clientcredentials.Config{
		ClientID: g.Config.ClientID, ClientSecret: g.Config.ClientSecret, TokenURL: g.Config.Endpoint.TokenURL, AuthStyle: g.Config.Endpoint.AuthStyle,
		EndpointParams: url.Values{"grant_type": {"refresh_token"}, "refresh_token": {g.Token.RefreshToken}, "resource": {g.Resource}},
	}
	token, err := request.Token(ctx)
	// GitHub has a code of its own for invalid_grant.
	if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok && slices.Contains([]string{"invalid_grant", "invalid_client", "bad_refresh_token"}, refused.ErrorCode) {
		return errExpired
	} else if err != nil {
		return fmt.Errorf("refreshing its sign-in: %w", reason(err))
	}
	g.Token = token
	return nil
}
