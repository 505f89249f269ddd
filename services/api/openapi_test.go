package api_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"mime"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
)

// A description is the OpenAPI 3 file, against which every answer in this package's tests is checked.
type description struct {
	*openapi3.T
	routes     *http.ServeMux
	operations map[string]*openapi3.Operation // By pattern in routes.
}

var described = sync.OnceValue(func() *description {
	document, err := openapi3.NewLoader().LoadFromFile("belfry.openapi.json")
	if err != nil {
		panic(err)
	}
	// Clients must allow for new fields, but Belfry must send none that it does not describe.
	for _, schema := range document.Components.Schemas {
		if len(schema.Value.Properties) > 0 {
			schema.Value.WithoutAdditionalProperties()
		}
	}
	d := &description{T: document, routes: http.NewServeMux(), operations: map[string]*openapi3.Operation{}}
	for path, item := range document.Paths.Map() {
		for verb, operation := range item.Operations() {
			pattern := verb + " " + strings.NewReplacer("{path}", "{path...}", "{signal}", "{signal...}").Replace(path)
			d.routes.Handle(pattern, http.NotFoundHandler())
			d.operations[pattern] = operation
		}
	}
	return d
})

// operation returns nil for a request that has no route.
func (d *description) operation(r *http.Request) *openapi3.Operation {
	_, pattern := d.routes.Handler(r)
	return d.operations[pattern]
}

func isWebApp(path string) bool {
	return path == "/" || strings.HasPrefix(path, "/static/") || strings.HasPrefix(path, "/craft/")
}

// check returns how an exchange differs from the description.
func (d *description) check(r *http.Request, got answer) error {
	if isWebApp(r.URL.Path) {
		return nil
	}
	var response *openapi3.ResponseRef
	if operation := d.operation(r); operation != nil {
		response = operation.Responses.Status(got.status)
	}
	if response == nil && got.status < http.StatusBadRequest {
		return errors.New("the route, or its status, is missing")
	}
	response = cmp.Or(response, d.Components.Responses["Error"])
	for name, header := range response.Value.Headers {
		if header.Value.Required && got.header.Get(name) == "" {
			return fmt.Errorf("the answer lacks the header %s", name)
		}
	}
	if r.Method == http.MethodHead || got.body == "" && len(response.Value.Content) == 0 {
		return nil
	}
	mediaType, _, _ := mime.ParseMediaType(got.header.Get("Content-Type"))
	switch content := response.Value.Content[mediaType]; {
	case content == nil:
		return fmt.Errorf("the media type %q is missing", mediaType)
	case mediaType == "application/json":
		return fits(content.Schema, got.body)
	case mediaType == "text/event-stream":
		for line := range strings.Lines(got.body) {
			if data, ok := strings.CutPrefix(line, "data: "); ok {
				if err := fits(d.Components.Schemas["EventData"], data); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func fits(schema *openapi3.SchemaRef, text string) error {
	var value any
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		return err
	}
	return schema.Value.VisitJSON(value, openapi3.EnableFormatValidation())
}

func TestTheDescriptionIsServedAndValid(t *testing.T) {
	t.Parallel()
	served := start(t).operator.with("").get("/api/openapi3.json").has(object{"openapi": "3.0.3"})
	document, err := openapi3.NewLoader().LoadFromData([]byte(served.body))
	if err == nil {
		err = document.Validate(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
}

// The tests of ownership see to it that rawRoutes and otherRoutes have every pattern of the gateway.
func TestEveryRouteIsDescribed(t *testing.T) {
	t.Parallel()
	var ids []string
	for _, operation := range described().operations {
		ids = append(ids, operation.OperationID)
	}
	for name, method := range apiMethods() {
		service := string(method.Parent().Name())
		if !slices.Contains(ids, name) && service != "DispatcherService" && service != "ExecutorService" {
			t.Errorf("%s has no operation: add it to proto/http.yaml or proto/openapi3.yaml", name)
		}
	}
	requests := slices.Collect(maps.Values(rawRoutes))
	for pattern, route := range otherRoutes {
		if pattern != `"/"` {
			requests = append(requests, route.request)
		}
	}
	for _, request := range requests {
		verb, path, _ := strings.Cut(request, " ")
		if r := httptest.NewRequest(verb, path, nil); described().operation(r) == nil && !isWebApp(path) {
			t.Errorf("%s has no operation: add it to proto/openapi3.yaml", request)
		}
	}
}

func TestTheCheckNoticesAnAnswerThatIsNotAsDescribed(t *testing.T) {
	t.Parallel()
	const group = `{"items":[],"next_cursor":"x"}`
	for _, c := range []struct {
		path       string
		status     int
		body, want string
	}{
		{"/api/build/groups", 200, `{"items":[],"next_cursor":null}`, "not nullable"},
		{"/api/build/groups", 200, `{}`, "is missing"},
		{"/api/build/groups", 200, `{"items":[],"more":1}`, "unsupported"},
		{"/api/build/groups", 201, group, "its status"},
		{"/api/build/groups", 404, `{"error_code":"GONE","detail":""}`, "allowed values"},
		{"/api/build/others", 200, group, "the route"},
	} {
		got := answer{status: c.status, body: c.body, header: http.Header{"Content-Type": {"application/json"}}}
		if err := described().check(httptest.NewRequest(http.MethodGet, c.path, nil), got); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s %d %s: got %v, want %q", c.path, c.status, c.body, err, c.want)
		}
	}
}
