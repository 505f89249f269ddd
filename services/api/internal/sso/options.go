package sso

import (
	"cmp"
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/belfry-scheduler/belfry/services/internal/accounts"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
)

// everyone stands for any group, or none, in --oidc-user-groups.
const everyone = "*"

// Options are the flags of single sign-on.
type Options struct {
	Issuer       string   `name:"oidc-issuer" placeholder:"URL" help:"An OpenID Connect provider through which people sign in."`
	ClientID     string   `name:"oidc-client-id" placeholder:"ID" help:"Belfry's client at that provider."`
	ClientSecret string   `name:"oidc-client-secret" placeholder:"SECRET" help:"That client's secret, unless it is a public client."`
	Scopes       []string `name:"oidc-scopes" placeholder:"SCOPE" help:"What to ask for besides openid. Default: profile, email, and groups if the provider has it."`
	Tenant       string   `name:"oidc-tenant" placeholder:"TENANT" help:"The tenant that people sign in to. Default: the first, whose admins are operators."`
	GroupsClaim  string   `name:"oidc-groups-claim" placeholder:"CLAIM" help:"The claim that lists a person's groups. Default: groups."`
	UserGroups   []string `name:"oidc-user-groups" placeholder:"GROUP" help:"Groups whose members may sign in; * is everyone at the provider."`
	AdminGroups  []string `name:"oidc-admin-groups" placeholder:"GROUP" help:"Groups whose members may sign in, and are admins."`
	TeamGroups   []string `name:"oidc-team-groups" placeholder:"GROUP=TEAM:ROLE" help:"Groups whose members may sign in, and have a role in a team."`
	Emails       []string `name:"oidc-emails" placeholder:"ADDRESS" help:"Verified addresses that may sign in; @example.org is a whole domain."`
}

// Check names the flag that is wrong.
func (o Options) Check() error {
	if o.Issuer == "" {
		if o.ClientID+o.ClientSecret+o.Tenant+o.GroupsClaim != "" || len(slices.Concat(o.Scopes, o.UserGroups, o.AdminGroups, o.TeamGroups, o.Emails)) > 0 {
			return fault.Invalid("--oidc-issuer", "is needed with the other --oidc flags")
		}
		return nil
	}
	issuer, err := url.Parse(o.Issuer)
	if err != nil || issuer.Hostname() == "" || issuer.Scheme != "https" && (issuer.Scheme != "http" || !isLoopback(issuer.Hostname())) {
		return fault.Invalid("--oidc-issuer", "must start with https://, or with http:// for a provider on this machine")
	}
	if o.ClientID == "" {
		return fault.Invalid("--oidc-client-id", "is needed with --oidc-issuer")
	}
	for _, entry := range o.TeamGroups {
		if _, err := parseTeamGroup(entry); err != nil {
			return err
		}
	}
	for _, address := range o.Emails {
		if _, domain, _ := strings.Cut(address, "@"); domain == "" {
			return fault.Invalid("--oidc-emails", "%.80q must be an address, or a domain written as @example.org", address)
		}
	}
	return nil
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

// A teamGroup gives a group's members a role in a team.
type teamGroup struct {
	group, team string
	role        core.Role
}

// parseTeamGroup reads from the right, because a group's name may have = and : in it.
func parseTeamGroup(entry string) (teamGroup, error) {
	if equals, colon := strings.LastIndex(entry, "="), strings.LastIndex(entry, ":"); equals > 0 && colon > equals+1 {
		if role := core.RoleNamed(entry[colon+1:]); role != 0 {
			return teamGroup{entry[:equals], strings.ToLower(entry[equals+1 : colon]), role}, nil
		}
	}
	return teamGroup{}, fault.Invalid("--oidc-team-groups", "%.80q must be GROUP=TEAM:ROLE, where ROLE is viewer, responder or editor", entry)
}

// entitle says what the provider's claims about someone entitle them to. With no flag that names them, that is nothing.
func (o Options) entitle(identity accounts.Identity, c claims) accounts.Arrival {
	groups := c.list(o.groupsClaim())
	member := func(group string) bool { return slices.Contains(groups, group) }
	a := accounts.Arrival{Identity: identity, Name: c.name(), Admin: slices.ContainsFunc(o.AdminGroups, member), Teams: map[string]core.Role{}}
	for _, entry := range o.TeamGroups {
		if given, err := parseTeamGroup(entry); err == nil && member(given.group) {
			a.Teams[given.team] = max(a.Teams[given.team], given.role)
		}
	}
	email := c.verifiedEmail()
	listed := func(entry string) bool {
		entry = lowerASCII(entry)
		return email == entry || strings.HasPrefix(entry, "@") && strings.HasSuffix(email, entry)
	}
	a.Admitted = a.Admin || len(a.Teams) > 0 || slices.Contains(o.UserGroups, everyone) || slices.ContainsFunc(o.UserGroups, member) || slices.ContainsFunc(o.Emails, listed)
	return a
}

func (o Options) groupsClaim() string { return cmp.Or(o.GroupsClaim, "groups") }
