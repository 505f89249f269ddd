package web

import "testing"

func FuzzParseURL(f *testing.F) {
	for _, given := range []string{"https://example.org/a?b#c", "http://trusted.example@other.example", "HTTP://[::1]:8080", `https://a.example\@b.example`, "file:///x"} {
		f.Add(given)
	}
	f.Fuzz(func(t *testing.T, given string) {
		address, to, err := parseURL(given)
		if err != nil {
			return
		}
		if address.User != nil || address.Scheme != "http" && address.Scheme != "https" {
			t.Errorf("%q was taken", given)
		}
		if _, again, err := parseURL(address.String()); err == nil && again != to {
			t.Errorf("%q is checked as %v, and fetched from %v", given, to, again)
		}
	})
}
