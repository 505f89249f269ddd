package web

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/executor/internal/tool"
	"github.com/belfry-scheduler/belfry/services/internal/netguard"
	"github.com/belfry-scheduler/belfry/services/internal/text"
)

const maxResults, maxExcerptBytes = 10, 2000

// Search is the search engine that an operator has chosen. The zero Search is none.
type Search struct{ Engine, URL, Key string }

// An engine is the API of one kind of search server.
type engine struct {
	// server is empty for an engine that people host themselves, which needs no key.
	server, path string
	// request fills in a GET of the path.
	request func(req *http.Request, query, key string)
	// forbidden is what the status 401 or 403 most likely means.
	forbidden string
}

var engines = map[string]engine{
	"searxng": {"", "/search", func(req *http.Request, query, key string) {
		req.URL.RawQuery = url.Values{"q": {query}, "format": {"json"}}.Encode()
		if key != "" {
			req.Header.Set("Authorization", "Bearer "+key)
		}
	}, "add json to search.formats in its settings.yml"},
	"brave": {"https://api.search.brave.com", "/res/v1/web/search", func(req *http.Request, query, key string) {
		req.URL.RawQuery = url.Values{"q": {query}, "count": {strconv.Itoa(maxResults)}}.Encode()
		req.Header.Set("X-Subscription-Token", key)
	}, "check BELFRY_SEARCH_KEY"},
	"tavily": {"https://api.tavily.com", "/search", func(req *http.Request, query, key string) {
		body, _ := json.Marshal(map[string]any{"query": query, "max_results": maxResults}) // It cannot fail.
		req.Method, req.Body, req.ContentLength = http.MethodPost, io.NopCloser(bytes.NewReader(body)), int64(len(body))
		req.Header.Set("Content-Type", "application/json")
		req.Header.Set("Authorization", "Bearer "+key)
	}, "check BELFRY_SEARCH_KEY"},
}

// A hit is a result of any engine. Brave has a Description where the others have Content.
type hit struct{ Title, URL, Content, Description string }

// Check says what is wrong with the settings.
func (s Search) Check() error {
	e, known := engines[s.Engine]
	switch {
	case s == Search{}:
		return nil
	case s.Engine == "":
		return errors.New("BELFRY_SEARCH_URL and BELFRY_SEARCH_KEY need BELFRY_SEARCH, which names the engine")
	case !known:
		return fmt.Errorf("BELFRY_SEARCH must be searxng, brave or tavily, not %q", s.Engine)
	case e.server != "" && s.Key == "":
		return fmt.Errorf("the search engine %s needs BELFRY_SEARCH_KEY", s.Engine)
	}
	if _, err := s.endpoint(); err != nil {
		return errors.New("BELFRY_SEARCH_URL must be the http or https URL of the search server")
	}
	return nil
}

func (s Search) endpoint() (*url.URL, error) {
	e := engines[s.Engine]
	endpoint, err := url.Parse(strings.TrimSuffix(strings.TrimSuffix(cmp.Or(s.URL, e.server), "/"), e.path) + e.path)
	if err == nil {
		_, err = netguard.EndpointOf(endpoint)
	}
	return endpoint, err
}

// Tool returns web_search.
func (s Search) Tool() tool.Tool {
	return tool.Query(vocab.ToolWebSearch, "Search the web, and return the title, URL and an excerpt of the best results.", s.search)
}

func (s Search) search(ctx context.Context, query string) (string, error) {
	hits, err := s.ask(ctx, query)
	if err != nil {
		return "", err
	} else if len(hits) == 0 {
		return "Nothing was found.", nil
	}
	var list strings.Builder
	// Brave marks the query's words.
	unmark := strings.NewReplacer("<strong>", "", "</strong>", "")
	for i, h := range hits[:min(len(hits), maxResults)] {
		excerpt := cmp.Or(h.Content, html.UnescapeString(unmark.Replace(h.Description)))
		fmt.Fprintf(&list, "%d. %s\n%s\n%s\n\n", i+1, h.Title, h.URL, text.Clip(excerpt, maxExcerptBytes))
	}
	return dataNote + list.String(), nil
}

func (s Search) ask(ctx context.Context, query string) ([]hit, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, errTimeout)
	defer cancel()
	endpoint, err := s.endpoint()
	if err != nil {
		return nil, err
	}
	req := (&http.Request{Method: http.MethodGet, URL: endpoint, Header: http.Header{"Accept": {"application/json"}, "User-Agent": {userAgent}}}).WithContext(ctx)
	engines[s.Engine].request(req, query, s.Key)
	// An operator chose the server. A redirect would take the key elsewhere.
	client := &http.Client{
		Transport:     netguard.Guard{AllowPrivate: true}.Transport(),
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	defer client.CloseIdleConnections()
	resp, err := client.Do(req)
	if err != nil {
		return nil, fmt.Errorf("the search server did not answer: %w", errors.Unwrap(err))
	}
	body, err := readBody(resp)
	var answer struct {
		Results []hit
		Web     struct{ Results []hit }
	}
	switch {
	case resp.StatusCode == http.StatusUnauthorized || resp.StatusCode == http.StatusForbidden:
		return nil, fmt.Errorf("the search server answered %d: an operator should %s", resp.StatusCode, engines[s.Engine].forbidden)
	case resp.StatusCode != http.StatusOK:
		return nil, fmt.Errorf("the search server answered %d %s", resp.StatusCode, http.StatusText(resp.StatusCode))
	case err != nil:
		return nil, err
	case json.Unmarshal(body, &answer) != nil:
		return nil, fmt.Errorf("the search server's answer is not that of %s", s.Engine)
	}
	return append(answer.Results, answer.Web.Results...), nil
}
