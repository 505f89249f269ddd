package gateway

import (
	"net/http"
	"strings"

	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"
)

// byHand is a route whose body is not JSON, and that therefore makes its gRPC
// call itself. The request's context carries the caller's token.
type byHand func(http.ResponseWriter, *http.Request) error

func (h byHand) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	authorization, err := credentials(r)
	if err == nil {
		err = h(w, r.WithContext(metadata.AppendToOutgoingContext(r.Context(), "authorization", authorization)))
	}
	if err != nil {
		writeError(w, err)
	}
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
