package input

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/mmcdole/gofeed"

	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/readable"
)

const (
	// maxFeedItems bounds one answer of a feed, and the items that are carried over from failed runs.
	maxFeedItems = 5000
	// maxSeenItems has room for items that have left the feed, in case they come back.
	maxSeenItems = 2 * maxFeedItems

	feedTypes = "application/atom+xml, application/rss+xml, application/feed+json, */*;q=0.8"
)

// A feed gives, as a JSON list, the items that no successful run has been given.
type feed struct {
	client *http.Client
	url    string
}

type item struct {
	ID        string `json:"id"`
	Title     string `json:"title"`
	Link      string `json:"link,omitempty"`
	Published string `json:"published,omitempty"`
	Text      string `json:"text,omitempty"`
}

// key is what is remembered of an item.
func (i item) key() string { return digest([]byte(i.ID))[:16] }

func (f feed) Gather(ctx context.Context, last core.Snapshot) (core.Snapshot, error) {
	document, validators, err := fetch(ctx, f.client, f.url, feedTypes, last.Validators)
	if err != nil {
		return last, err
	}
	known := map[string]bool{}
	for _, key := range last.Seen {
		known[key] = true
	}
	var items []item
	var present []string
	if document != nil {
		if items, present, err = readFeed(ctx, *document, known); err != nil {
			return last, err
		}
	}
	// What a failed run was given is given again, even if the feed has dropped it since.
	var offered []item
	if len(last.Offered) > 0 && json.Unmarshal(last.Offered, &offered) == nil {
		// The oldest give way, or a task that has failed for long could never be given its feed again.
		room := MaxBytes - len(encodeItems(items))
		for _, old := range offered[:min(len(offered), maxFeedItems)] {
			if size := len(encodeItems([]item{old})); !known[old.key()] && size <= room {
				items, present, room = append(items, old), append(present, old.key()), room-size
			}
		}
	}

	next := core.Snapshot{Content: encodeItems(items), Digest: last.Digest, Validators: validators, Seen: firstOfEach(slices.Concat(present, last.Seen))}
	if len(items) > 0 {
		next.Digest, next.Offered = digest([]byte(last.Digest), next.Content), next.Content
	}
	return next, nil
}

// readFeed returns the items that are not yet known, which it adds to known, and the keys of all.
func readFeed(ctx context.Context, document readable.Document, known map[string]bool) (items []item, present []string, err error) {
	parsed, err := parseFeed(document.Body)
	if err != nil {
		return nil, nil, fmt.Errorf("it is not an RSS, Atom or JSON feed: %.200s", err.Error())
	} else if len(parsed.Items) > maxFeedItems {
		return nil, nil, fmt.Errorf("it has more than %d items", maxFeedItems)
	}
	for _, entry := range parsed.Items {
		body := cmp.Or(entry.Content, entry.Description)
		i := item{ID: entry.GUID, Title: entry.Title, Link: entry.Link, Published: cmp.Or(entry.Published, entry.Updated)}
		if i.ID == "" {
			// A link alone will not do: the items of a changelog or a status page may all have the same.
			i.ID = digest([]byte(cmp.Or(entry.Link, body)), []byte(cmp.Or(entry.Title, body)))
		}
		if present = append(present, i.key()); known[i.key()] {
			continue
		}
		known[i.key()] = true
		if link, err := url.Parse(i.Link); err == nil && i.Link != "" {
			i.Link = document.URL.ResolveReference(link).String()
		}
		if i.Text = body; strings.Contains(body, "<") {
			if text, err := readable.Text(ctx, readable.Document{Body: []byte(body), ContentType: "text/html; charset=utf-8", URL: document.URL}, "body"); err == nil {
				i.Text = strings.TrimSpace(text)
			}
		}
		items = append(items, i)
	}
	return items, present, ctx.Err()
}

func encodeItems(items []item) []byte {
	var list bytes.Buffer
	encoder := json.NewEncoder(&list)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	// Strings always encode. With no items the list must be [], and not null.
	_ = encoder.Encode(append([]item{}, items...))
	return list.Bytes()
}

// firstOfEach drops repeats, and what is past maxSeenItems.
func firstOfEach(keys []string) []string {
	met := map[string]bool{}
	keys = slices.DeleteFunc(keys, func(key string) bool {
		repeat := met[key]
		met[key] = true
		return repeat
	})
	return keys[:min(len(keys), maxSeenItems)]
}

// parseFeed turns the parser's panics into errors. A null among a JSON Feed's authors causes one.
func parseFeed(body []byte) (parsed *gofeed.Feed, err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("it is malformed")
		}
	}()
	return gofeed.NewParser().Parse(bytes.NewReader(body))
}
