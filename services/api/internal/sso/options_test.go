package sso

import (
	"strings"
	"testing"

	"github.com/belfry-scheduler/belfry/services/internal/accounts"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
)

func TestWhoIsAdmitted(t *testing.T) {
	t.Parallel()
	options := Options{UserGroups: []string{"staff"}, Emails: []string{"@Example.org", "kim@example.net"}}
	address := func(email string) claims { return claims{"email": email, "email_verified": true} }
	for name, c := range map[string]struct {
		claims claims
		want   bool
	}{
		"no claims":                   {claims{}, false},
		"a group":                     {claims{"groups": []any{1, "staff"}}, true},
		"one group as a string":       {claims{"groups": "staff"}, true},
		"a group in another case":     {claims{"groups": "Staff"}, false},
		"a domain":                    {address("a@example.ORG"), true},
		"a domain that ends the same": {address("a@notexample.org"), false},
		"an address":                  {address("kim@example.net"), true},
		"an address that ends alike":  {address("akim@example.net"), false},
		"a letter that folds to k":    {address("\u212aim@example.net"), false},
		"an unverified address":       {claims{"email": "kim@example.net", "email_verified": "false"}, false},
	} {
		if got := options.entitle(accounts.Identity{}, c.claims); got.Admitted != c.want || got.Admin || (Options{}).entitle(accounts.Identity{}, c.claims).Admitted {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestAWrongFlagIsNamed(t *testing.T) {
	t.Parallel()
	const issuer = "https://id.example"
	for want, options := range map[string]Options{
		"--oidc-issuer: is needed":  {AdminGroups: []string{"it"}},
		"--oidc-issuer: must start": {Issuer: "http://id.example", ClientID: "c"},
		"--oidc-client-id":          {Issuer: issuer},
		"--oidc-team-groups":        {Issuer: issuer, ClientID: "c", TeamGroups: []string{"it=ops:boss"}},
		"--oidc-emails":             {Issuer: issuer, ClientID: "c", Emails: []string{"example.org"}},
	} {
		if err := options.Check(); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if got, _ := parseTeamGroup("cn=it,dc=a:b=Ops: EU:editor"); got != (teamGroup{"cn=it,dc=a:b", "ops: eu", core.Editor}) {
		t.Errorf("got %+v", got)
	}
}

func FuzzTeamGroupsAndNames(f *testing.F) {
	for _, seed := range []string{"it=ops:editor", "=:", "a=b:", "a\n\x00 b", strings.Repeat("é", 300)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got, err := parseTeamGroup(text); err == nil && (got.group == "" || got.team == "" || got.role == 0) {
			t.Errorf("%q is read as %+v", text, got)
		}
		name := claims{"name": strings.ToValidUTF8(text, "")}.name()
		if err := fault.Name("name", &name); err != nil {
			t.Errorf("%q gives the name %q: %v", text, name, err)
		}
	})
}
