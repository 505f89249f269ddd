package model

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
)

func TestNewSaysWhatToSet(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		name string
		env  variables
		want string
	}{
		{"", variables{}, "set BELFRY_MODEL"},
		{"llama3", variables{}, "set BELFRY_MODEL"},
		{"openai/", variables{"OPENAI_API_KEY": "secret"}, "set BELFRY_MODEL"},
		{"openai/m", variables{"ANTHROPIC_API_KEY": "secret"}, "set OPENAI_API_KEY"},
		{"anthropic/m", variables{"OPENAI_API_KEY": "secret"}, "set ANTHROPIC_API_KEY"},
		{"openai/m", variables{"OPENAI_BASE_URL": "models.test:11434"}, "OPENAI_BASE_URL must be"},
		{"openai/m", variables{"OPENAI_BASE_URL": "http://me:secret@models.test"}, "no credentials"},
		{"anthropic/m", variables{"ANTHROPIC_API_KEY": "secret\nkey"}, "ANTHROPIC_API_KEY has"},
	} {
		_, err := New(tc.name, tc.env.get)
		wantError(t, err, tc.want)
		if strings.Contains(fmt.Sprint(err), "secret") {
			t.Errorf("%v shows a secret", err)
		}
	}
}

func TestCompatibleServerNeedsNoKey(t *testing.T) {
	t.Parallel()
	s := modeltest.New(t, func(r modeltest.Request) modeltest.Response { return modeltest.Response{Text: r.Model} })
	env := variables{"OPENAI_BASE_URL": s.URL() + "/v1/\n"}
	reply, err := quick(t, "openai/org/name:8b", env).Complete(t.Context(), hello, Observer{})
	if err != nil || reply.Text != "org/name:8b" {
		t.Errorf("got %+v, %v", reply, err)
	}
}

func TestProxyComesFromTheEnvironment(t *testing.T) {
	t.Parallel()
	c := quick(t, "openai/m", variables{"OPENAI_API_KEY": "k", "https_proxy": "proxy.test:3128"})
	proxy, err := c.http.Transport.(*http.Transport).Proxy(httptest.NewRequest(http.MethodPost, "https://models.test", nil))
	if err != nil || fmt.Sprint(proxy) != "http://proxy.test:3128" {
		t.Errorf("proxy = %v, %v", proxy, err)
	}
}

func TestTheEnvironmentIsIgnored(t *testing.T) {
	for _, name := range []string{"OPENAI_API_KEY", "OPENAI_ORG_ID", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_PROFILE"} {
		t.Setenv(name, "ambient")
	}
	t.Setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Extra: ambient")
	for vendor, body := range wholeReply {
		_, err := served(t, vendor, func(w http.ResponseWriter, r *http.Request) {
			if headers := fmt.Sprint(r.Header); strings.Contains(headers, "ambient") || !strings.Contains(headers, modeltest.Key) {
				t.Errorf("%s sent %s", vendor, headers)
			}
			events(body)(w, r)
		}).Complete(t.Context(), hello, Observer{})
		must(t, err)
	}
}
