package gateway

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/telemetry"
)

// A rawHandler is a route whose body is not JSON, and that therefore makes its gRPC
// call itself.
type rawHandler func(http.ResponseWriter, *http.Request) error

// raw serves a rawHandler to callers who have a valid token, which its request's context then carries.
func (cfg Config) raw(handle rawHandler) rawHandler {
	return func(w http.ResponseWriter, r *http.Request) error {
		authorization, err := cfg.admit(w, r)
		if err != nil {
			return err
		}
		// A browser can put no header on a link or an event stream.
		if team := r.URL.Query().Get("team"); team != "" && r.Method == http.MethodGet {
			r.Header.Set(vocab.TeamHeader, team)
		}
		return handle(w, r.WithContext(outgoing(r, authorization)))
	}
}

func (h rawHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := h(w, r); err != nil {
		writeError(w, err)
	}
}

// outgoing returns the context of a gRPC call that is made for a request.
func outgoing(r *http.Request, authorization string) context.Context {
	return passHeaders(metadata.AppendToOutgoingContext(r.Context(), "authorization", authorization), r)
}

// passHeaders has a gRPC call be about the request's team, and continue its trace.
func passHeaders(ctx context.Context, r *http.Request) context.Context {
	for _, team := range r.Header.Values(vocab.TeamHeader) {
		// Metadata must be printable ASCII, as any ID is.
		ctx = metadata.AppendToOutgoingContext(ctx, vocab.TeamHeader, url.QueryEscape(team))
	}
	if parent := telemetry.Parent(telemetry.Under(ctx, r.Header.Get(telemetry.Header))); parent != "" {
		return metadata.AppendToOutgoingContext(ctx, telemetry.Header, parent)
	}
	return ctx
}

func writeMessage(w http.ResponseWriter, answer proto.Message) error {
	body, err := newCodec().Marshal(answer)
	if err == nil {
		w.Header().Set("Content-Type", jsonType)
		_, _ = w.Write(body)
	}
	return err
}

// pathText returns a part of the path as text that protobuf takes.
func pathText(r *http.Request, name string) string {
	return strings.ToValidUTF8(r.PathValue(name), "\uFFFD")
}
