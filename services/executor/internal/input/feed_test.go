package input

import (
	"net/url"
	"slices"
	"testing"

	"github.com/belfry-scheduler/belfry/services/internal/readable"
)

func TestItemsWithoutAnIDAreToldApart(t *testing.T) {
	known := map[string]bool{}
	read := func(items string) (texts []string) {
		document := readable.Document{Body: []byte(`<rss version="2.0"><channel>` + items + `</channel></rss>`), URL: &url.URL{Scheme: "https", Host: "example.org"}}
		fresh, _, err := readFeed(t.Context(), document, known)
		if err != nil {
			t.Fatal(err)
		}
		for _, item := range fresh {
			texts = append(texts, item.Text)
		}
		return texts
	}
	entry := func(title, link, text string) string {
		return "<item><title>" + title + "</title><link>" + link + "</link><description>" + text + "</description></item>"
	}
	if got := read(entry("1.0", "/news", "a") + entry("1.1", "/news", "b") + entry("", "/news", "c") + entry("Outage", "", "d")); len(got) != 4 {
		t.Errorf("at first: %q", got)
	}
	got := read(entry("1.1", "/news", "b, with 3 comments") + entry("1.2", "/news", "e") + entry("", "/news", "f") + entry("Outage", "", "g") + entry("Outage", "", "d"))
	if !slices.Equal(got, []string{"e", "f", "g"}) {
		t.Errorf("then: %q", got)
	}
}
