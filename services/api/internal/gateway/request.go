package gateway

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"unicode/utf8"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/rpc"
)

func tooLarge(limit int64) error {
	return refuse(http.StatusRequestEntityTooLarge, "the request must be at most %d bytes", limit)
}

type originalKey struct{}

// original returns the request as it arrived.
func original(ctx context.Context) *http.Request { return ctx.Value(originalKey{}).(*http.Request) }

// admit returns the request's Authorization header, or refuses the request before any of its body is read.
func (cfg Config) admit(w http.ResponseWriter, r *http.Request) (string, error) {
	authorization, err := credentials(r)
	if refused := cfg.admitWith(w, r, authorization); err == nil || status.Code(refused) == codes.ResourceExhausted {
		err = refused
	}
	return authorization, err
}

func (cfg Config) admitWith(w http.ResponseWriter, r *http.Request, authorization string) error {
	err := cfg.Server.Admit(r.Context(), r.RemoteAddr, authorization)
	if err != nil && r.ContentLength != 0 {
		// Else the server would read the body before it answered, to keep the connection.
		w.Header().Set("Connection", "close")
	}
	return err
}

// prepare is the middleware of every generated handler. It admits the request, and passes on only its credential and its body.
func (cfg Config) prepare(next runtime.HandlerFunc) runtime.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request, path map[string]string) {
		authorization, err := cfg.admit(w, r)
		if err != nil {
			writeError(w, err)
			return
		}
		body, err := readBody(w, r, rpc.MaxRequestBytes)
		if err != nil {
			writeError(w, err)
			return
		}
		if !utf8.ValidString(r.URL.Path) {
			writeError(w, errNoRoute)
			return
		}
		inner := r.Clone(context.WithValue(r.Context(), originalKey{}, r))
		inner.Header = http.Header{"Authorization": {authorization}}
		inner.Body = io.NopCloser(bytes.NewReader(body))
		// The generated handlers ignore parameters that they do not know, so restConn reads the query instead.
		inner.URL.RawQuery = ""
		next(w, inner, path)
	}
}

func readBody(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, error) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, tooLarge(limit)
	} else if err != nil {
		return nil, fault.Invalid("", "the body was cut off, or came too slowly")
	}
	return body, nil
}

// A restConn completes each request that a generated handler has built, and sends it.
type restConn struct{ *grpc.ClientConn }

func (c restConn) Invoke(ctx context.Context, method string, args, reply any, opts ...grpc.CallOption) error {
	r, request := original(ctx), args.(proto.Message)
	if err := fault.First(setQuery(request, r.Method, r.URL.RawQuery), setIdempotencyKey(request, r.Header.Get("Idempotency-Key"))); err != nil {
		return err
	}
	// Numbers in free-form JSON grow when they are encoded.
	if proto.Size(request) > rpc.MaxRequestBytes {
		return tooLarge(rpc.MaxRequestBytes)
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return c.ClientConn.Invoke(passHeaders(ctx, r), method, args, reply, opts...)
}

func setIdempotencyKey(request proto.Message, key string) error {
	if key == "" {
		return nil
	}
	var inBody string
	switch request := request.(type) {
	case *pb.CreateTaskRequest:
		inBody, request.Task.IdempotencyKey = request.Task.GetIdempotencyKey(), &key
	case *pb.RunTaskNowRequest:
		inBody, request.IdempotencyKey = request.IdempotencyKey, key
	case *pb.CreateSessionRequest:
		inBody, request.IdempotencyKey = request.IdempotencyKey, key
	case *pb.SendMessageRequest:
		inBody, request.IdempotencyKey = request.IdempotencyKey, key
	}
	switch {
	case !utf8.ValidString(key):
		return fault.Invalid("Idempotency-Key", notText)
	case inBody != "" && inBody != key:
		return fault.Invalid("idempotency_key", "differs from the Idempotency-Key header")
	}
	return nil
}
