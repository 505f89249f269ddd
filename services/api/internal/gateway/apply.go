package gateway

import (
	"errors"
	"io"
	"net/http"

	"google.golang.org/grpc"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/rpc"
)

// applyTasks sends the body as a stream's one message. The generated handler of a stream would log every bad body as an error.
func applyTasks(conn *grpc.ClientConn) rawHandler {
	return func(w http.ResponseWriter, r *http.Request) error {
		// A query would otherwise be ignored, even if it asked for a dry run.
		if r.URL.RawQuery != "" {
			return fault.Invalid("", "this call takes its fields in the body, and no query")
		}
		body, err := readBody(w, r, rpc.MaxRequestBytes)
		if err != nil {
			return err
		}
		request := &pb.ApplyTasksRequest{}
		if err := decode(body, request); err != nil {
			return err
		}
		stream, err := pb.NewTaskServiceClient(conn).ApplyTasks(r.Context())
		if err != nil {
			return err
		}
		// A send gives io.EOF once the server has answered, and the answer says why.
		if err := stream.Send(request); err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		answer, err := stream.CloseAndRecv()
		if err != nil {
			return err
		}
		return writeMessage(w, answer)
	}
}
