package input

import (
	"encoding/json"
	"net/url"
	"testing"

	"github.com/belfry-scheduler/belfry/services/internal/readable"
)

func FuzzFeed(f *testing.F) {
	f.Add(`<rss version="2.0"><channel><item><title>a</title><link>/a</link><description>&lt;p&gt;b</description></item></channel></rss>`)
	f.Add(`<feed xmlns="http://www.w3.org/2005/Atom"><entry><id>1</id><content type="html">a</content></entry><entry/></feed>`)
	f.Add(`{"version":"https://jsonfeed.org/version/1.1","items":[{"id":"1","content_html":"<b>a"},{"id":"1"},{}]}`)
	f.Add(`{"version":"1","authors":[null],"items":[null]}`)
	f.Fuzz(func(t *testing.T, body string) {
		document, known := readable.Document{Body: []byte(body), URL: &url.URL{Scheme: "https", Host: "example.org"}}, map[string]bool{}
		items, present, err := readFeed(t.Context(), document, known)
		if err != nil {
			return
		}
		if again, _, _ := readFeed(t.Context(), document, known); len(again) > 0 || len(items) > len(present) || !json.Valid(encodeItems(items)) {
			t.Errorf("read %+v, and then as new %+v", items, again)
		}
	})
}
