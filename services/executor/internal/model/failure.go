package model

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/belfry-scheduler/belfry/services/internal/text"
)

const (
	maxErrorBytes = 1 << 10
	// minSecretBytes spares messages when the key is a placeholder such as "x".
	minSecretBytes = 4
)

type failureKind int

const (
	permanent failureKind = iota
	transient
	tooLong
	outOfFunds
)

// attemptError is why an attempt failed. It holds text and wraps nothing, since the
// SDKs' errors carry the request and its key.
type attemptError struct {
	kind    failureKind
	message string
	header  http.Header // of the response, if it was one
	billed  bool
}

func failf(kind failureKind, format string, args ...any) *attemptError {
	return &attemptError{kind: kind, message: fmt.Sprintf(format, args...)}
}

// asFailure treats any error that is not an attemptError as a broken stream.
func asFailure(err error) *attemptError {
	if f, ok := errors.AsType[*attemptError](err); ok {
		return f
	}
	return failf(transient, "the stream broke: %v", err)
}

func (f *attemptError) Error() string { return f.message }

func (f *attemptError) Is(target error) bool {
	return target == ErrContextTooLong && f.kind == tooLong || target == ErrOutOfFunds && f.kind == outOfFunds
}

// redacted returns a copy that is fit to store and show.
func (f *attemptError) redacted(key string) *attemptError {
	message := f.message
	if len(key) >= minSecretBytes {
		quoted, _ := json.Marshal(key)
		for _, form := range []string{key, url.QueryEscape(key), string(quoted[1 : len(quoted)-1]), strings.ReplaceAll(key, "/", `\/`)} {
			message = strings.ReplaceAll(message, form, "[redacted]")
		}
	}
	// Cutting comes second, or it could leave the start of a key behind.
	if len(message) > maxErrorBytes {
		message = message[:maxErrorBytes] + "…"
	}
	return &attemptError{kind: f.kind, message: strings.Join(strings.Fields(text.Clean(message)), " ")}
}

// complaint is what a server says is wrong.
type complaint struct {
	Message string `json:"message"`
	Type    string `json:"type"`
	Code    any    `json:"code"` // a word, or an HTTP status
	Details struct {
		ErrorCode string `json:"error_code"`
	} `json:"details"`
	// Metadata is where OpenRouter puts what the model's own vendor said.
	Metadata struct {
		Raw json.RawMessage `json:"raw"`
	} `json:"metadata"`
}

// parseComplaint reads {"error": {...}}, {"error": "..."} or a bare {...}, and
// takes anything else as the message itself.
func parseComplaint(body []byte) complaint {
	var outer struct {
		complaint
		Error json.RawMessage `json:"error"`
	}
	// Each decoding fills what it can, and a mismatch leaves the rest as it was.
	_ = json.Unmarshal(body, &outer)
	c := outer.complaint
	_ = json.Unmarshal(outer.Error, &c)
	if c.Message == "" {
		_ = json.Unmarshal(outer.Error, &c.Message)
	}
	c.Message = cmp.Or(c.Message, string(body))
	if raw := string(c.Metadata.Raw); raw != "" && raw != "null" {
		_ = json.Unmarshal(c.Metadata.Raw, &raw)
		c.Message += ": " + raw
	}
	return c
}

var (
	tooLongCodes   = []string{"context_length_exceeded", "exceed_context_size_error", "request_too_large"}
	tooLongPhrases = []string{
		"prompt is too long", "input is too long", "context length", "context window", "context size", "context limit",
		"maximum prompt length", "maximum number of tokens allowed", "context_length_exceeded",
	}
	// These come as 429, but no wait brings the money back.
	outOfFundsCodes   = []string{"insufficient_quota", "contract_spend_limit_reached", "enforced_spend_limit_reached", "billing_error"}
	outOfFundsPhrases = []string{"credit balance is too low", "insufficient balance", "insufficient credits", "reached your specified api usage limits"}
	// These stand for a 4xx inside a stream, where there is no status.
	rejectionCodes = []string{"invalid_request_error", "authentication_error", "permission_error", "not_found_error", "invalid_prompt"}
)

func (c complaint) hasCode(codes []string) bool {
	code, _ := c.Code.(string)
	return slices.Contains(codes, code) || slices.Contains(codes, c.Type) || slices.Contains(codes, c.Details.ErrorCode)
}

func mentions(message string, phrases []string) bool {
	message = strings.ToLower(message)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(message, phrase) })
}

// kind judges a complaint that came with status, which is 0 inside a stream.
func (c complaint) kind(status int) failureKind {
	if code, ok := c.Code.(float64); ok && status == 0 && code >= 400 && code < 600 {
		status = int(code)
	}
	switch {
	case c.hasCode(outOfFundsCodes), mentions(c.Message, outOfFundsPhrases), status == http.StatusPaymentRequired:
		return outOfFunds
	case status == http.StatusRequestTimeout, status == http.StatusConflict, status == http.StatusTooManyRequests:
		return transient
	case status == http.StatusRequestEntityTooLarge, c.hasCode(tooLongCodes), mentions(c.Message, tooLongPhrases):
		return tooLong
	case status >= http.StatusInternalServerError, status == 0 && !c.hasCode(rejectionCodes):
		return transient
	default:
		return permanent
	}
}

func statusFailure(status int, header http.Header, body []byte) *attemptError {
	c := parseComplaint(body)
	f := failf(c.kind(status), "HTTP %d: %s", status, cmp.Or(c.Message, http.StatusText(status)))
	f.header = header
	// Whatever the status, a server that names a time expects the same request to work then, unless a spending limit is the cause.
	if _, asked := retryAfter(header, time.Now()); asked && f.kind != tooLong && !c.hasCode(outOfFundsCodes) {
		f.kind = transient
	}
	return f
}

func streamFailure(event []byte) *attemptError {
	c := parseComplaint(event)
	return failf(c.kind(0), "the server reported an error: %s", c.Message)
}

// hasError reports whether body is a JSON object that carries an error.
func hasError(body []byte) bool {
	var v struct{ Error, Object any }
	return json.Unmarshal(body, &v) == nil && (v.Error != nil || v.Object == "error")
}
