// Package apptool gives an agent one HTTP API, with a credential that the model never sees.
package apptool

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/belfry-scheduler/belfry/services/executor/internal/runlog"
	"github.com/belfry-scheduler/belfry/services/executor/internal/tool"
	"github.com/belfry-scheduler/belfry/services/internal/netguard"
)

const (
	callTimeout  = 2 * time.Minute
	maxRedirects = 5

	schema = `{"type":"object","properties":{` +
		`"method":{"type":"string","enum":["GET","HEAD","POST","PUT","PATCH","DELETE","OPTIONS"]},` +
		`"path":{"type":"string","description":"The path below the base URL, such as /items/7."},` +
		`"query":{"type":"object","description":"Query parameters. A value is a string, a number, a boolean or a list of them."},` +
		`"headers":{"type":"object","additionalProperties":{"type":"string"}},` +
		`"body":{"description":"A string is sent as it is, and any other value as JSON."}},` +
		`"required":["method","path"],"additionalProperties":false}`
)

var errSlowApp = fmt.Errorf("the app did not answer within %v", callTimeout)

var validName = regexp.MustCompile(`^[a-z0-9_-]{1,32}$`)

// An App is an HTTP API that an admin has registered.
type App struct {
	Name, Description, BaseURL string
	// Credential is the whole value of Header, which is Authorization by default.
	Header, Credential string
	Guard              netguard.Guard
	// MayRedirect, if set, says whether a call that was allowed for one path may go on to another.
	MayRedirect func(ctx context.Context, target, from, to string) bool
}

type client struct {
	App
	base base
	http *http.Client
	mask runlog.Mask
}

func newClient(app App) (*client, error) {
	app.Header, app.Credential = cmp.Or(app.Header, "Authorization"), strings.TrimSpace(app.Credential)
	b, err := parseBase(app.BaseURL)
	switch {
	case err != nil:
		return nil, err
	case !validName.MatchString(app.Name):
		return nil, fmt.Errorf("the app name %.80q is not 1 to 32 of a-z, 0-9, _ and -", app.Name)
	case !httpguts.ValidHeaderFieldName(app.Header):
		return nil, fmt.Errorf("%.80q is not a header name", app.Header)
	case !httpguts.ValidHeaderFieldValue(app.Credential):
		return nil, errors.New("the credential holds a character that a header cannot")
	}
	c := &client{App: app, base: b, mask: runlog.IntegrationMask(app.Credential, app.BaseURL, nil)}
	c.http = &http.Client{Transport: app.Guard.Transport(), CheckRedirect: c.checkRedirect}
	return c, nil
}

// New returns the app's tool, and a function that closes its connections.
func New(app App) (tool.Tool, func(), error) {
	c, err := newClient(app)
	if err != nil {
		return tool.Tool{}, nil, err
	}
	description := fmt.Sprintf("Sends an HTTP request to %s, at %s. The credential is added for you. %s", app.Name, c.base.url, app.Description)
	return tool.Tool{
		Name: "app_" + app.Name, Target: "app:" + app.Name, Schema: json.RawMessage(schema),
		Description: c.mask.Text(strings.TrimSpace(description)), Prepare: c.prepare,
	}, c.http.CloseIdleConnections, nil
}

func (c *client) prepare(input json.RawMessage) (tool.Call, error) {
	r, err := c.parseRequest(input)
	if err != nil {
		return tool.Call{}, errors.New(c.mask.Text(err.Error()))
	}
	return tool.Call{Target: c.target(r.method), Path: r.path, Run: func(ctx context.Context) (string, error) {
		output, err := c.send(ctx, r)
		switch {
		case err == nil:
			return output, nil
		case ctx.Err() != nil:
			return output, context.Cause(ctx)
		}
		return output, errors.New(c.mask.Text(err.Error()))
	}}, nil
}

func (c *client) target(method string) string { return "app:" + c.Name + ":" + method }

func (c *client) send(ctx context.Context, r request) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, callTimeout, errSlowApp)
	defer cancel()
	response, err := c.do(ctx, r)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	return c.describe(response)
}

func (c *client) do(ctx context.Context, r request) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, r.method, r.url, strings.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	req.Header = r.header.Clone()
	if c.Credential != "" {
		req.Header.Set(c.Header, c.Credential)
	}
	response, err := c.http.Do(req)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		// Only admins may see the URL, whose path may be a key.
		return nil, fmt.Errorf("the request failed: %w", failed.Err)
	}
	return response, err
}

// checkRedirect follows reads only: a write that went elsewhere would not be the one that was approved.
func (c *client) checkRedirect(next *http.Request, via []*http.Request) error {
	read := via[0].Method == http.MethodGet || via[0].Method == http.MethodHead
	if !read || len(via) > maxRedirects || !c.base.holds(next.URL) {
		return http.ErrUseLastResponse
	}
	if c.MayRedirect != nil && !c.MayRedirect(next.Context(), c.target(via[0].Method), c.base.below(via[0].URL), c.base.below(next.URL)) {
		return http.ErrUseLastResponse
	}
	return nil
}
