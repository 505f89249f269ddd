package netguard

import "testing"

func FuzzParsePattern(f *testing.F) {
	f.Add("*.Example.org:8443")
	f.Add("[2001:db8::1]")
	f.Fuzz(func(t *testing.T, entry string) {
		p, err := parsePattern(entry)
		if err != nil {
			return
		}
		hosts := Hosts{entry}
		if hosts.Names(p.Endpoint) == p.subdomains || hosts.Names(Endpoint{"a." + p.Host, p.Port}) != p.subdomains || hosts.Names(Endpoint{"a" + p.Host, p.Port}) {
			t.Errorf("%q, read as %+v, names the wrong hosts", entry, p)
		}
	})
}
