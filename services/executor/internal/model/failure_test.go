package model

import (
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"
)

func TestComplaintKinds(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		status int
		body   string
		want   failureKind
	}{
		{429, `{"error":{"message":"slow down","code":"rate_limit_exceeded"}}`, transient},
		{429, `{"error":{"message":"pay up","type":"insufficient_quota"}}`, outOfFunds},
		{429, `{"error":{"type":"rate_limit_error","details":{"error_code":"enforced_spend_limit_reached"}}}`, outOfFunds},
		{400, `{"error":{"message":"Provider returned error","metadata":{"raw":"{\"message\":\"prompt is too long\"}"}}}`, tooLong},
		{429, `{"error":{"message":"use a smaller context window or wait"}}`, transient},
		{400, `{"error":{"message":"no","code":"context_length_exceeded"}}`, tooLong},
		{400, `{"object":"error","message":"The maximum context length is 8192"}`, tooLong},
		{500, `{"error":"input exceeds the context size"}`, tooLong},
		{413, `<html>`, tooLong},
		{404, `{"error":"no such model"}`, permanent},
		{409, ``, transient},
		{502, `<html>`, transient},
		{0, `{"type":"error","error":{"type":"overloaded_error"}}`, transient},
		{0, `{"type":"error","error":{"type":"invalid_request_error"}}`, permanent},
		{0, `{"error":{"code":402}}`, outOfFunds},
	} {
		if got := parseComplaint([]byte(tc.body)).kind(tc.status); got != tc.want {
			t.Errorf("%d %s: kind %d, want %d", tc.status, tc.body, got, tc.want)
		}
	}
}

func TestRetryAfter(t *testing.T) {
	t.Parallel()
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for _, tc := range []struct {
		seconds, millis string
		want            time.Duration
		ok              bool
	}{
		{"7", "", 7 * time.Second, true},
		{"0", "", 0, true},
		{"1.5", "", 1500 * time.Millisecond, true},
		{"7", "250", 250 * time.Millisecond, true},
		{"7", "soon", 7 * time.Second, true},
		{"Tue, 01 Jan 2030 00:01:00 GMT", "", time.Minute, true},
		{"Mon, 31 Dec 2029 00:00:00 GMT", "", 0, true},
		{"-1", "NaN", 0, false},
		{"", "", 0, false},
	} {
		got, ok := retryAfter(http.Header{"Retry-After": {tc.seconds}, "Retry-After-Ms": {tc.millis}}, now)
		if got != tc.want || ok != tc.ok {
			t.Errorf("%+v: got %v, %v", tc, got, ok)
		}
	}
}

func TestAnOutageIsWaitedOutUnlessAnotherModelCanTakeOver(t *testing.T) {
	t.Parallel()
	c, err := New("anthropic/test", variables{"ANTHROPIC_API_KEY": "k"}.get)
	must(t, err)
	for hasFallback, want := range map[bool][2]time.Duration{false: {5 * time.Minute, 6 * time.Minute}, true: {0, 3 * time.Second}} {
		synctest.Test(t, func(t *testing.T) {
			policy, began := c.newRetryPolicy(Request{HasFallback: hasFallback}), time.Now()
			limited := statusFailure(429, http.Header{"Retry-After": {"0"}}, nil)
			for wait, err := policy.next(limited); err == nil; wait, err = policy.next(limited) {
				time.Sleep(wait)
			}
			if waited := time.Since(began); waited <= want[0] || waited > want[1] || policy.failures > 30 {
				t.Errorf("with fallback %v: %d attempts in %s", hasFallback, policy.failures, waited)
			}
		})
	}
}

func FuzzErrorResponse(f *testing.F) {
	const key = "sk-secret"
	f.Add(`{"error":{"message":"sk-\u0073ecret","code":429}}`, "1e400")
	f.Add("\x00\xff"+key, "Tue, 01 Jan 2030 00:01:00 GMT")
	f.Fuzz(func(t *testing.T, body, header string) {
		message := statusFailure(500, nil, []byte(body)).redacted(key).Error()
		if strings.Contains(message, key) || strings.Contains(message, "\x00") || !utf8.ValidString(message) {
			t.Errorf("unfit message %q", message)
		}
		if wait, _ := retryAfter(http.Header{"Retry-After": {header}}, time.Unix(0, 0)); wait < 0 {
			t.Errorf("wait = %s", wait)
		}
	})
}

func FuzzParseWait(f *testing.F) {
	for _, value := range []string{"1.5", "-1", "NaN", "Inf", "1e400"} {
		f.Add(value)
	}
	f.Fuzz(func(t *testing.T, value string) {
		if wait, _ := parseWait(value, time.Second); wait < 0 || wait > 2*maxRetryAfter {
			t.Errorf("%q is a wait of %v", value, wait)
		}
	})
}
