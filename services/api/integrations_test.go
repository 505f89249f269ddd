package api_test

import (
	"strings"
	"testing"

	"github.com/belfry-scheduler/belfry/services/api"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
)

const integrationsPath = "/api/admin/integrations"

func TestAKeyInAnMCPServersURLIsHidden(t *testing.T) {
	t.Parallel()
	operator := start(t, withKey("a")).operator
	hidden := object{"url": "https://mcp.example/v1?***"}
	server := operator.post(integrationsPath, object{"kind": "mcp", "name": "docs", "url": "https://mcp.example/v1?key=s3cret"}).has(hidden)
	path := integrationsPath + "/" + server.text("id")
	operator.get("/api/build/integrations?kind=mcp").has(object{"items.0.url": hidden["url"]})
	operator.patch(path, server.body).has(hidden)
	operator.patch(path, object{"url": "https://other.example/v1?***"}).refused(422, "must be written out")
	hidden = object{"url": "https://mcp.example/s/***/streamable-http-server"}
	operator.patch(path, object{"url": "https://mcp.example/s/s3cret0123456789/streamable-http-server"}).has(hidden)
	operator.patch(path, hidden).has(hidden)
	operator.patch(path, object{"url": "https://mcp.example/v2"}).has(object{"url": "https://mcp.example/v2"})
}

func TestIntegrationsKeepTheirSecrets(t *testing.T) {
	t.Parallel()
	operator := start(t, withKey("a")).operator
	app := operator.post(integrationsPath, object{"kind": "app", "name": "crm", "url": "https://crm.example", "credential": "Bearer x"}).
		has(object{"credential": "", "has_credential": true, "header": "Authorization"})
	path := integrationsPath + "/" + app.text("id")
	operator.patch(path, app.body).has(object{"has_credential": true})
	operator.patch(path, object{"url": "https://other.example"}).refused(422, "credential")
	operator.patch(path, object{"name": "other"}).refused(422, "cannot change")
	operator.patch(path, object{"credential": nil}).has(object{"has_credential": false})
	operator.post(integrationsPath, object{"kind": "mcp", "name": "git", "command": []string{"git-mcp"}, "env": object{"KEY": "x"}}).
		has(object{"env": object{}, "env_names": []any{"KEY"}})
	operator.addUser("user", "user").get("/api/build/integrations?kind=app").has(object{"items.0.name": "crm", "items.0.url": ""})

	for want, body := range map[string]object{
		"name":        {"kind": "app", "name": "Bad Name", "url": "https://a.example"},
		"needs a url": {"kind": "app", "name": "a", "command": []string{"x"}},
		"no user":     {"kind": "app", "name": "a", "url": "https://u:p@a.example"},
		"one line":    {"kind": "app", "name": "a", "url": "https://a.example", "credential": "a\r\nHost: b"},
		"absolute":    {"kind": "agent", "name": "a", "command": []string{"x"}, "read_paths": []string{"here"}},
	} {
		operator.post(integrationsPath, body).refused(422, want)
	}
	operator.post(integrationsPath, object{"kind": "app", "name": "crm", "url": "https://a.example"}).refused(409, "crm")
	foreign, _ := operator.addTenant("other")
	foreign.post(integrationsPath, object{"kind": "mcp", "name": "a", "command": []string{"x"}}).refused(403, "operator")
}

func TestAKeyThatTheReleaseStoredInAURLsPathIsSealedAtStartUp(t *testing.T) {
	t.Parallel()
	s := start(t, withKey("a"))
	s.operator.post(integrationsPath, object{"kind": "mcp", "name": "docs", "url": "https://mcp.example"}).ok()
	servertest.Exec(t, s.database, `UPDATE integrations SET spec = spec || '{"url": "https://mcp.example/s3cret0123456789"}'`)
	s.operator.get("/api/build/integrations").has(object{"items.0.url": "https://mcp.example/***"})
	start(t, withKey("a"), func(cfg *api.Config) { cfg.DatabaseURL, cfg.DataDir = s.database, "" })
	if spec := servertest.Query[string](t, s.database, "SELECT spec::text FROM integrations WHERE sealed IS NOT NULL"); strings.Contains(spec, "s3cret") {
		t.Errorf("stored %s", spec)
	}
}
