package transport

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strconv"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// A Webhook posts JSON that is signed as the Standard Webhooks specification says.
type Webhook struct {
	Endpoint
	SigningKey string
}

// NewSigningKey returns a key in the specification's form.
func NewSigningKey() string {
	key := make([]byte, 32)
	rand.Read(key)
	return "whsec_" + base64.StdEncoding.EncodeToString(key)
}

// Send implements Transport.
func (w Webhook) Send(ctx context.Context, m Message) error {
	type data struct {
		Title    string   `json:"title"`
		Detail   string   `json:"detail"`
		TaskID   string   `json:"task_id,omitempty"`
		TaskName string   `json:"task_name,omitempty"`
		RunID    string   `json:"run_id,omitempty"`
		TeamID   string   `json:"team_id,omitempty"`
		URL      string   `json:"url,omitempty"`
		Outputs  []Output `json:"outputs,omitempty"`
	}
	body, err := json.Marshal(map[string]any{
		"type": "task." + m.Topic, "timestamp": m.At.UTC(), "data": data{m.Title, m.Detail, m.TaskID, m.TaskName, m.RunID, m.TeamID, m.Link, m.Outputs},
	})
	if err != nil {
		return err
	}
	signer, err := webhooks.NewWebhook(w.SigningKey)
	if err != nil {
		return err
	}
	// The time is the attempt's, because receivers refuse an old one as a replay.
	now := time.Now()
	signature, err := signer.Sign(m.ID, now, body)
	if err != nil {
		return err
	}
	header := http.Header{}
	header.Set(webhooks.HeaderWebhookID, m.ID)
	header.Set(webhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	header.Set(webhooks.HeaderWebhookSignature, signature)
	return w.post(ctx, header, body)
}
