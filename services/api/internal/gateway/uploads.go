package gateway

import (
	"errors"
	"io"
	"mime/multipart"
	"net/http"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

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
		return finishUpload(w, stream, stream.Send(request))
	}
}

func auditFiles(conn *grpc.ClientConn) rawHandler {
	return relayForm(pb.NewAuditServiceClient(conn).AuditFiles, sendAuditPart, "the files tasks and runs, and optionally options")
}

func sendAuditPart(part *multipart.Part, send func(*pb.AuditFilesRequest) error) error {
	switch part.FormName() {
	case "options":
		options := &pb.AuditFileOptions{}
		if err := decodePart(part, options); err != nil {
			return err
		}
		return send(&pb.AuditFilesRequest{Options: options})
	case "tasks", "runs":
		if err := send(&pb.AuditFilesRequest{Role: part.FormName(), Name: strings.ToValidUTF8(part.FileName(), "\uFFFD")}); err != nil {
			return err
		}
		return eachChunk(part, func(chunk []byte) error { return send(&pb.AuditFilesRequest{Content: chunk}) })
	}
	return errBadForm
}

func installPlugin(conn *grpc.ClientConn) rawHandler {
	return relayForm(pb.NewPluginServiceClient(conn).InstallPlugin, sendPluginPart, "the files manifest and module")
}

func sendPluginPart(part *multipart.Part, send func(*pb.InstallPluginRequest) error) error {
	switch part.FormName() {
	case "manifest":
		manifest := &pb.PluginManifest{}
		if err := decodePart(part, manifest); err != nil {
			return err
		}
		return send(&pb.InstallPluginRequest{Manifest: manifest})
	case "module":
		return eachChunk(part, func(chunk []byte) error { return send(&pb.InstallPluginRequest{Module: chunk}) })
	}
	return errBadForm
}

// finishUpload ends a stream whose sending gave sendErr, and writes its answer.
func finishUpload[Request, Answer any](w http.ResponseWriter, stream grpc.ClientStreamingClient[Request, Answer], sendErr error) error {
	// A send gives io.EOF once the server has answered, and the answer says why.
	if sendErr != nil && !errors.Is(sendErr, io.EOF) {
		return sendErr
	}
	answer, err := stream.CloseAndRecv()
	if err != nil {
		return err
	}
	return writeMessage(w, any(answer).(proto.Message))
}
