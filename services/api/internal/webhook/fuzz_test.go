package webhook

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/taskspec"
)

func FuzzCall(f *testing.F) {
	f.Add("push", "1700000000", "v1,a2V5 v1,", []byte(`{"action":"opened"}`))
	f.Add("", "-9223372036854775808", "sha256=00", []byte(`payload=%7B%22type%22%3A%22a.b%22%7D`))
	f.Fuzz(func(t *testing.T, event, timestamp, signature string, body []byte) {
		c := Read(map[string]string{
			"x-github-event": event, "webhook-id": "1", "webhook-timestamp": timestamp, "webhook-signature": signature, "x-hub-signature-256": signature,
		}, body)
		if c.Event != "" && (!taskspec.EventName.MatchString(c.Event) || c.Ignored([]string{c.Event}) != "") {
			t.Errorf("event = %q", c.Event)
		}
		if passed, err := c.Passed(nil); err != nil || !json.Valid(passed) {
			t.Errorf("passed %q, %v", passed, err)
		}
		for _, kind := range []string{vocab.SignatureGitHub, vocab.SignatureStandardWebhooks} {
			if c.Verify(kind, "whsec_a2V5", time.Unix(1700000000, 0)) == nil {
				t.Errorf("%q passed as a signature of %s", signature, kind)
			}
		}
	})
}
