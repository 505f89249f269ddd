package webhook

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"strconv"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
)

// tolerance is how far a Standard Webhooks timestamp may be from now.
const tolerance = 5 * time.Minute

// Verify returns why a call does not bear the signature of a secret, or nil.
func (c Call) Verify(signature, secret string, now time.Time) error {
	if secret == "" {
		return errors.New("the task's secret is empty")
	}
	if signature == vocab.SignatureGitHub {
		mac := hmac.New(sha256.New, []byte(secret))
		mac.Write(c.Body)
		if want := "sha256=" + hex.EncodeToString(mac.Sum(nil)); !hmac.Equal([]byte(c.Header.Get("X-Hub-Signature-256")), []byte(want)) {
			return errors.New("X-Hub-Signature-256 is missing, or does not match the task's secret")
		}
		return nil
	}
	verifier, err := webhooks.NewWebhook(secret)
	if err != nil {
		return errors.New("the task's secret is not whsec_ followed by base64")
	}
	id, timestamp := c.Header.Get("Webhook-Id"), c.Header.Get("Webhook-Timestamp")
	if sent, err := strconv.ParseInt(timestamp, 10, 64); err != nil || id == "" || now.Sub(time.Unix(sent, 0)).Abs() > tolerance {
		return errors.New("webhook-id is missing, or webhook-timestamp is not within 5 minutes of now")
	}
	if verifier.VerifyIgnoringTimestamp(c.Body, c.Header) != nil {
		return errors.New("webhook-signature is missing, or does not match the task's secret")
	}
	return nil
}
