package catalog

import (
	"strings"
	"testing"
)

func FuzzShownURL(f *testing.F) {
	f.Add("v1/a%2Fb", "mcp")
	f.Add("a?b=", "#c")
	f.Fuzz(func(t *testing.T, before, after string) {
		const key = "Zq81LmPx73VbNw55"
		if strings.Contains(before+after, key) {
			return
		}
		if shown := ShownURL("https://example.org/" + before + "/" + key + "/" + after); strings.Contains(shown, key) || ShownURL(shown) != shown {
			t.Errorf("shown as %q", shown)
		}
	})
}
