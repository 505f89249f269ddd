package transport

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/belfry-scheduler/belfry/services/internal/text"
)

// slackDetailBytes stays under the 40,000 characters at which Slack cuts a message, even once it is escaped.
const slackDetailBytes = 7000

// Slack posts to an incoming webhook.
type Slack struct{ Endpoint }

// These three are all that Slack reads as control characters. Escaped, no text can mention a channel or disguise a link.
var slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// Send implements Transport.
func (s Slack) Send(ctx context.Context, m Message) error {
	lines := strings.TrimSpace(m.Title + "\n" + text.Clip(m.Detail, slackDetailBytes) + "\n" + m.Link)
	body, err := json.Marshal(map[string]any{"text": slackEscaper.Replace(lines), "mrkdwn": false, "unfurl_links": false, "unfurl_media": false})
	if err != nil {
		return err
	}
	return s.post(ctx, http.Header{}, body)
}
