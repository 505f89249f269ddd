package transport

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
)

func TestAnErrorPageDoesNotShowTheURLAgain(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		query, _ := url.QueryUnescape(r.URL.RawQuery)
		http.Error(w, fmt.Sprint("no ", r.RequestURI, " or ", r.URL.Path, "?", query), http.StatusNotFound)
	}))
	defer server.Close()
	err := Endpoint{URL: server.URL + "/hook/s3cret%2Fa?key=s3cret%3D", AllowPrivate: true}.post(t.Context(), http.Header{}, nil)
	if !Permanent(err) || !strings.Contains(err.Error(), "404: no ") || strings.Contains(err.Error(), "s3cret") {
		t.Errorf("got %v", err)
	}
}
