package gateway

import (
	"context"
	"errors"
	"io"
	"mime/multipart"
	"net/http"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/rpc"
)

const uploadChunkBytes = 256 << 10

// errBadForm is a form that was cut off, or has a part that its route does not take.
var errBadForm = errors.New("bad form")

// relayForm passes a multipart form on to a stream as it arrives, so that nothing
// is held for a caller who will be refused. parts tells the sender of a bad form what it takes.
func relayForm[Request, Answer any](
	open func(context.Context, ...grpc.CallOption) (grpc.ClientStreamingClient[Request, Answer], error),
	sendPart func(part *multipart.Part, send func(*Request) error) error,
	parts string,
) rawHandler {
	refusal := fault.Invalid("", "the body must be a whole multipart form, with %s", parts)
	return func(w http.ResponseWriter, r *http.Request) error {
		form, err := r.MultipartReader()
		if err != nil {
			return refusal
		}
		stream, err := open(r.Context())
		if err != nil {
			return err
		}
		err = eachPart(form, func(part *multipart.Part) error { return sendPart(part, stream.Send) })
		if errors.Is(err, errBadForm) {
			return refusal
		}
		return finishUpload(w, stream, err)
	}
}

func eachPart(form *multipart.Reader, visit func(*multipart.Part) error) error {
	for {
		part, err := form.NextPart()
		// Not errors.Is, because a form that was cut off wraps io.EOF.
		if err == io.EOF {
			return nil
		} else if err != nil {
			return errBadForm
		}
		if err := visit(part); err != nil {
			return err
		}
	}
}

func eachChunk(part io.Reader, visit func([]byte) error) error {
	for {
		chunk, err := io.ReadAll(io.LimitReader(part, uploadChunkBytes))
		if err != nil {
			return errBadForm
		} else if len(chunk) == 0 {
			return nil
		}
		if err := visit(chunk); err != nil {
			return err
		}
	}
}

func decodePart(part *multipart.Part, message proto.Message) error {
	body, err := io.ReadAll(io.LimitReader(part, rpc.MaxRequestBytes+1))
	if err != nil {
		return errBadForm
	} else if len(body) > rpc.MaxRequestBytes {
		return tooLarge(rpc.MaxRequestBytes)
	}
	if err := decode(body, message); err != nil {
		return fault.Invalid(part.FormName(), "%v", err)
	}
	return nil
}
