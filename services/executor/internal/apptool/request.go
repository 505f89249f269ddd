package apptool

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/belfry-scheduler/belfry/services/executor/internal/tool"
	"github.com/belfry-scheduler/belfry/services/internal/taskspec"
)

const (
	maxInputBytes = 1 << 20
	maxURLBytes   = 16 << 10
)

var (
	// reservedHeaders would change who is asking, where the request goes, or how it is framed.
	// A range or an encoding could return the credential in pieces that the mask does not know.
	reservedHeaders = []string{
		"authorization", "host", "forwarded", "x-host", "x-real-ip", "x-rewrite-url", "x-http-host-override", "x-method-override",
		"connection", "keep-alive", "upgrade", "te", "trailer", "transfer-encoding", "content-length", "expect",
		"range", "accept-encoding", "accept-charset",
	}
	reservedPrefixes = []string{"proxy-", "x-forwarded-", "x-original-", "x-http-method"}
)

type request struct {
	method, url, path, body string
	header                  http.Header
}

func (c *client) parseRequest(input json.RawMessage) (request, error) {
	if len(input) > maxInputBytes {
		return request{}, fmt.Errorf("the request is larger than %d bytes", maxInputBytes)
	}
	var in struct {
		Method  string                     `json:"method"`
		Path    string                     `json:"path"`
		Query   map[string]json.RawMessage `json:"query"`
		Headers map[string]string          `json:"headers"`
		Body    json.RawMessage            `json:"body"`
	}
	if err := tool.Decode(input, &in); err != nil {
		return request{}, err
	}
	r := request{method: strings.ToUpper(in.Method), header: http.Header{"User-Agent": {"Belfry"}}}
	if !slices.Contains(taskspec.AppMethods, r.method) {
		return request{}, fmt.Errorf("the method %.20q is not one of %s", in.Method, strings.Join(taskspec.AppMethods, ", "))
	}
	// The agent sees the base URL masked, as in the link to a next page.
	if below, ok := strings.CutPrefix(in.Path, c.mask.Text(c.base.url.String())); ok {
		in.Path = c.base.url.String() + below
	}
	u, err := c.base.join(in.Path)
	if err == nil {
		err = addQuery(u, in.Query)
	}
	if err != nil {
		return request{}, err
	}
	if r.url, r.path = u.String(), c.base.below(u); len(r.url) > maxURLBytes {
		return request{}, fmt.Errorf("the URL is longer than %d bytes", maxURLBytes)
	}
	if len(in.Body) > 0 && json.Unmarshal(in.Body, &r.body) != nil {
		r.body = string(in.Body)
	}
	if json.Valid([]byte(r.body)) {
		r.header.Set("Content-Type", "application/json")
	}
	for name, value := range in.Headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return request{}, fmt.Errorf("the header %.80q has a character that is not allowed", name)
		}
		if c.reserved(name) {
			return request{}, fmt.Errorf("the header %.80q cannot be set", name)
		}
		r.header.Set(name, value)
	}
	return r, nil
}

func (c *client) reserved(header string) bool {
	// CGI, and frameworks that follow it, treat - and _ alike.
	fold := func(name string) string { return strings.ReplaceAll(strings.ToLower(name), "_", "-") }
	header = fold(header)
	return header == fold(c.Header) || slices.Contains(reservedHeaders, header) ||
		slices.ContainsFunc(reservedPrefixes, func(prefix string) bool { return strings.HasPrefix(header, prefix) })
}

func addQuery(u *url.URL, query map[string]json.RawMessage) error {
	values := url.Values{}
	for name, value := range query {
		var list []json.RawMessage
		if json.Unmarshal(value, &list) != nil {
			list = []json.RawMessage{value}
		}
		for _, item := range list {
			if bytes.ContainsAny(item[:1], "{[") {
				return fmt.Errorf("the query parameter %.80q is not a string, a number, a boolean or a list of them", name)
			}
			var s string
			if json.Unmarshal(item, &s) != nil {
				s = string(item)
			}
			values.Add(name, s)
		}
	}
	if u.RawQuery != "" && len(values) > 0 {
		u.RawQuery += "&"
	}
	u.RawQuery += values.Encode()
	// Several web frameworks would take it for the method, which is what was approved.
	if strings.Contains("&"+strings.ToLower(unescape(u.RawQuery)), "&_method=") {
		return fmt.Errorf("the query parameter %q cannot be set", "_method")
	}
	return nil
}
