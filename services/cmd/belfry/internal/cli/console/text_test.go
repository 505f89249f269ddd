package console

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

func TestTablesAlignWideCharacters(t *testing.T) {
	t.Parallel()
	var p Page
	p.align([][]string{{"NAME", "ID"}, {"日本語", "1"}, {"a\nb", ""}, {Clip("日本語です", 6), "3"}})
	if got, want := p.Text.String(), "NAME    ID\n日本語  1\na b     -\n日本…   3\n"; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestZoneName(t *testing.T) {
	t.Parallel()
	link := filepath.Join(t.TempDir(), "localtime")
	if err := os.Symlink("../usr/share/zoneinfo/Europe/Paris", link); err != nil {
		t.Fatal(err)
	}
	for tz, want := range map[string]string{
		"Europe/Berlin": "Europe/Berlin", ":/usr/share/zoneinfo/Asia/Kolkata": "Asia/Kolkata", link: "Europe/Paris",
		"CET-1CEST,M3.5.0,M10.5.0/3": "", "Local": "", "": "", link + ".absent": "",
	} {
		if got := zoneName(tz); got != want {
			t.Errorf("zoneName(%q) = %q, want %q", tz, got, want)
		}
	}
}

func FuzzPrintable(f *testing.F) {
	f.Add("a\x1b]0;title\a\r\n\xff\u202e\u0085b")
	f.Fuzz(func(t *testing.T, s string) {
		if got := Printable(s); !utf8.ValidString(got) || strings.ContainsFunc(got, steersTerminal) {
			t.Errorf("printable gave %q", got)
		}
		if got := Clip(s, 10); !utf8.ValidString(got) || strings.ContainsAny(got, "\n\t\x1b") {
			t.Errorf("clip gave %q", got)
		}
	})
}

func FuzzLength(f *testing.F) {
	for _, seed := range []string{"90s", "1d12h", "0", "99999d", "1d-1h", "1.5s", "2562047h"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var s, again Length
		if s.UnmarshalText([]byte(text)) != nil {
			return
		}
		if err := again.UnmarshalText([]byte(s.String())); err != nil || again != s || s < 0 {
			t.Errorf("%q is %d, shown as %s, which is %d, %v", text, s, s, again, err)
		}
	})
}

func FuzzTime(f *testing.F) {
	for _, seed := range []string{"2027-03-01", "2027-03-01 9:00", "2027-03-01t09:00:00z", "0000-01-01"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		stamp, err := ParseTime("--at", text, time.UTC)
		if err != nil {
			return
		}
		if again, err := ParseTime("--at", stamp.AsTime().Format(time.RFC3339Nano), time.Local); err != nil || !again.AsTime().Equal(stamp.AsTime()) {
			t.Errorf("%q gave %v, then %v, %v", text, stamp, again, err)
		}
	})
}
