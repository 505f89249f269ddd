package crontab

import (
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

func FuzzWithPings(f *testing.F) {
	f.Add("MAILTO=a\n@daily -n exec a 'b' \\% c%input\r\n* * * * * PGPASSWORD=hunter2 curl -u a:b https://c:d@example.org")
	f.Fuzz(func(t *testing.T, text string) {
		table, err := Parse(strings.NewReader(text), Options{})
		if err != nil || !utf8.ValidString(text) {
			return
		}
		monitors, _ := table.Monitors(time.Hour)
		urls := map[int]string{}
		for _, monitor := range monitors {
			urls[monitor.Line] = "https://example.org/ping/0190a6f0-0000-7000-8000-000000000000"
		}
		pinging := table.WithPings(text, urls)
		again, err := Parse(strings.NewReader(pinging), Options{})
		if err != nil || len(again.Entries) != len(table.Entries) {
			t.Fatalf("%q became %q: %v", text, pinging, err)
		}
		if left, _ := again.Monitors(time.Hour); len(left) > 0 {
			t.Errorf("%q became %q, in which %d jobs do not ping", text, pinging, len(left))
		}
	})
}

func FuzzMaskCredentials(f *testing.F) {
	f.Add(`mysqldump -p'a b' --password="c\"d" && curl -H "Authorization: Bearer e"`)
	f.Fuzz(func(t *testing.T, text string) {
		if masked := MaskCredentials(text, "***"); (masked != text) && !holdsCredential(text) {
			t.Errorf("%q became %q", text, masked)
		}
		if masked := MaskCredentials("curl https://ana:Zq81LmPx@example.org "+text, "***"); strings.Contains(masked, "Zq81LmPx") && !strings.Contains(text, "Zq81LmPx") {
			t.Errorf("the password is in %q", masked)
		}
	})
}
