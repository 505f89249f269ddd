package apptool

import (
	"net/url"
	"path"
	"strings"
	"testing"
)

const testBase = "https://api.example/v1"

// joins gives what follows the base, or "-" for a refusal.
var joins = map[string]string{
	"": "", "/": "/", "items": "/items", "/items/7?a=b c": "/items/7?a=b%20c", "?a=1": "?a=1", "/a b/é": "/a%20b/%C3%A9",
	"/group%2Fproject": "/group%2Fproject", "/a..b/.git": "/a..b/.git", "/100%25": "/100%25", "/m:run": "/m:run",
	"@other.example": "/@other.example", testBase + "/next?page=2": "/next?page=2",

	"https://other.example/v1": "-", "http://api.example/v1": "-", "https://api.example:8443/v1": "-", "https://api.example/v10": "-",
	"https://u@api.example/v1": "-", "https://api.example@other.example/v1": "-", "//other.example/v1": "-", "https:v1": "-",
	"..": "-", "/a/../../b": "-", "/./a": "-", "/%2e%2E/b": "-", "/.%2e": "-", "/..%2fb": "-", "/a%2f..%2f..": "-", "/%252e%252e/b": "-",
	"/%25zz/%252e%252e": "-", "/%252525252e": "-", "/..;x/b": "-", "/..%20/b": "-", `\other.example`: "-", "/..%5cb": "-",
	"/%c0%ae%c0%ae/b": "-", "/a%00": "-", "/a\r\nb": "-", "/%zz": "-", "/a#b": "-",
}

func TestJoin(t *testing.T) {
	t.Parallel()
	b, _ := parseBase(testBase + "/")
	for given, want := range joins {
		if got, err := b.join(given); (err != nil) != (want == "-") || (err == nil && got.String() != testBase+want) {
			t.Errorf("join(%q) = %v, %v; want %q", given, got, err, want)
		}
	}
}

func FuzzJoin(f *testing.F) {
	for given := range joins {
		f.Add(given)
	}
	b, _ := parseBase(testBase)
	f.Fuzz(func(t *testing.T, given string) {
		joined, err := b.join(given)
		if err != nil {
			return
		}
		u, err := url.Parse(joined.String())
		if err != nil || u.Scheme != "https" || u.User != nil || strings.ToLower(u.Hostname()) != "api.example" || port(u) != "443" {
			t.Fatalf("%q became %s", given, joined)
		}
		for seen := u.Path; err == nil; {
			if !strings.HasPrefix(path.Clean(strings.ReplaceAll(seen, `\`, "/"))+"/", "/v1/") {
				t.Fatalf("%q can be read as %s", given, seen)
			}
			if !strings.Contains(seen, "%") {
				break
			}
			seen, err = url.PathUnescape(seen)
		}
	})
}
