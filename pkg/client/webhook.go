package client

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// ErrSignature means that a webhook is not signed with the channel's secret, or that its time is more than five minutes off.
var ErrSignature = errors.New("the webhook's signature is not valid")

// A Webhook is a message to a webhook channel.
type Webhook struct {
	// Type is "task." and a topic, such as "task.failure".
	Type      string      `json:"type"`
	Timestamp time.Time   `json:"timestamp"`
	Data      WebhookData `json:"data"`
}

// WebhookData is what a [Webhook] says. All but Title and Detail may be empty.
type WebhookData struct {
	Title    string          `json:"title"`
	Detail   string          `json:"detail"`
	TaskID   string          `json:"task_id"`
	TaskName string          `json:"task_name"`
	RunID    string          `json:"run_id"`
	TeamID   string          `json:"team_id"`
	URL      string          `json:"url"`
	Outputs  []WebhookOutput `json:"outputs"`
}

// A WebhookOutput is a file that a run left.
type WebhookOutput struct {
	Path string `json:"path"`
	Size int64  `json:"size"`
	URL  string `json:"url"`
}

// VerifyWebhook returns the message in body, which must be exactly as it was received, or else an error that is [ErrSignature].
func VerifyWebhook(secret string, body []byte, header http.Header) (*Webhook, error) {
	verifier, err := webhooks.NewWebhook(secret)
	if err != nil {
		return nil, fmt.Errorf("the channel's secret: %w", err)
	}
	if err := verifier.Verify(body, header); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrSignature, err)
	}
	var message Webhook
	if err := json.Unmarshal(body, &message); err != nil {
		return nil, fmt.Errorf("reading the webhook: %w", err)
	}
	return &message, nil
}
