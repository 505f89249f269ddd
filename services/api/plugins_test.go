package api_test

import (
	"strings"
	"testing"
)

const emptyModule = "\x00asm\x01\x00\x00\x00"

func (a actor) installPlugin(manifest, module string) answer {
	a.t.Helper()
	return a.upload("/api/admin/plugins", "manifest", manifest, "module", module)
}

func TestABadInstallChangesNothing(t *testing.T) {
	t.Parallel()
	operator := start(t).operator
	good := `{"name": "p", "version": "1", "handlers": [{"name": "h"}]}`
	if status := operator.installPlugin(good, emptyModule+strings.Repeat("\x00", 5<<20)).ok().text("status"); status != "loading" {
		t.Errorf("status = %s", status)
	}

	with := func(fields string) string { return `{"name": "p", "version": "2", ` + fields + `}` }
	handler := `"handlers": [{"name": "h", "params_schema": {"required": ["x"]}}], `
	for manifest, want := range map[string]string{
		`{"name": "a b"}`:                                  "name",
		`{"name": "p", "colour": 1}`:                       "colour",
		`not JSON`:                                         "manifest",
		with(`"handlers": []`):                             "handlers",
		with(handler + `"services": ["fs"]`):               "kv, http, secrets",
		with(handler + `"services": ["http"]`):             "http_origins",
		with(handler + `"memory_mib": 100000`):             "memory_mib",
		with(`"handlers": [{"name": "h\u0000"}]`):          "NUL",
		with(`"handlers": [{"name": "h"}, {"name": "h"}]`): "twice",
		with(`"handlers": [{"name": "h", "params_schema": {"type": "nonsense"}}]`):                           "handlers[0].params_schema",
		with(`"handlers": [{"name": "h", "params_schema": {"$ref": "file:///no/such/schema.json"}}]`):        "no URLLoader",
		with(handler + `"services": ["http"], "http_origins": ["https://example.com/path"]`):                 "http_origins[0]",
		with(handler + `"tasks": [{"name": "t", "cron": "@daily", "handler": "other"}]`):                     "tasks[0].handler",
		with(handler + `"tasks": [{"name": "t", "cron": "@daily", "handler": "h"}]`):                         "missing property 'x'",
		with(handler + `"tasks": [{"name": "t", "cron": "61 * * * *", "handler": "h", "params": {"x": 1}}]`): "minute",
	} {
		operator.installPlugin(manifest, emptyModule).refused(422, want)
	}
	operator.installPlugin(good, "#!/bin/sh").refused(422, "not WebAssembly")
	operator.installPlugin(good, emptyModule+strings.Repeat("\x00", 32<<20)).refused(422, "at most")
	operator.installPlugin(`{"name": "host", "handlers": [{"name": "h"}]}`, emptyModule).refused(409, "host")
	operator.post("/api/admin/plugins", object{}).refused(422, "multipart")

	if version := operator.get("/api/admin/plugins/p").ok().text("manifest.version"); version != "1" {
		t.Errorf("version = %s", version)
	}
}
