package model

import (
	"fmt"
	"net/url"
	"strings"
)

const (
	openAIBaseURL    = "https://api.openai.com/v1"
	anthropicBaseURL = "https://api.anthropic.com"
)

// endpoint is one model on one server.
type endpoint struct{ model, baseURL, key string }

// validate names the variable at fault and never its value, which may be secret.
func (e endpoint) validate(prefix string) error {
	u, err := url.Parse(e.baseURL)
	switch {
	case err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https"):
		return fmt.Errorf("%s_BASE_URL must be an address that starts with http:// or https://", prefix)
	case u.User != nil || strings.ContainsAny(e.baseURL, "?#"):
		return fmt.Errorf("%[1]s_BASE_URL must have no credentials, query or fragment; a key belongs in %[1]s_API_KEY", prefix)
	case !visibleASCII(e.key):
		return fmt.Errorf("%s_API_KEY has a space or a character that no key has", prefix)
	}
	return nil
}

// vendorsOwn reports whether the server is OpenAI's, in any region, or Anthropic's.
func (e endpoint) vendorsOwn() bool {
	u, err := url.Parse(e.baseURL)
	return err == nil && (strings.HasSuffix("."+u.Hostname(), ".api.openai.com") || u.Hostname() == "api.anthropic.com")
}

func visibleASCII(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r <= ' ' || r > '~' })
}
