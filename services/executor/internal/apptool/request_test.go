package apptool

import (
	"net/url"
	"strings"
	"testing"
)

func FuzzParseRequest(f *testing.F) {
	f.Add(`{"method":"post","path":"/a?b=c","query":{"d":[1,"e"]},"headers":{"X-Note":"f"},"body":{"g":1}}`)
	f.Add(`{"method":"GET","path":"//other.example/","headers":{"authorization":"x"}}`)
	c, err := newClient(App{Name: "shop", BaseURL: testBase, Credential: token})
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, input string) {
		r, err := c.parseRequest([]byte(input))
		if err != nil {
			return
		}
		if u, err := url.Parse(r.url); err != nil || !strings.EqualFold(u.Hostname(), "api.example") {
			t.Errorf("%s goes to %s", input, r.url)
		}
		if r.header.Get("Authorization")+r.header.Get("Host") != "" {
			t.Errorf("%s sets %v", input, r.header)
		}
	})
}
