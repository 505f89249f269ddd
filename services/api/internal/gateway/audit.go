package gateway

import (
	"errors"
	"io"
	"mime/multipart"
	"net/http"
	"strings"

	"google.golang.org/grpc"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
)

var errNotAuditForm = fault.Invalid("", "the body must be a whole multipart form, with the files tasks and runs, and optionally options")

// auditFiles passes a form on as it arrives.
func auditFiles(conn *grpc.ClientConn) byHand {
	return func(w http.ResponseWriter, r *http.Request) error {
		form, err := r.MultipartReader()
		if err != nil {
			return errNotAuditForm
		}
		stream, err := pb.NewAuditServiceClient(conn).AuditFiles(r.Context())
		if err != nil {
			return err
		}
		// A send gives io.EOF, like the form's end, once the server has answered.
		if err := sendAuditForm(form, stream); !errors.Is(err, io.EOF) {
			return err
		}
		report, err := stream.CloseAndRecv()
		if err != nil {
			return err
		}
		return writeMessage(w, report)
	}
}

func sendAuditForm(form *multipart.Reader, stream pb.AuditService_AuditFilesClient) error {
	for {
		part, err := form.NextPart()
		switch {
		case err == io.EOF: //nolint:errorlint // A form that was cut off wraps io.EOF.
			return err
		case err == nil && part.FormName() == "options":
			err = sendAuditOptions(part, stream)
		case err == nil && (part.FormName() == "tasks" || part.FormName() == "runs"):
			err = sendAuditFile(part, stream)
		default:
			return errNotAuditForm
		}
		if err != nil {
			return err
		}
	}
}

func sendAuditOptions(part io.Reader, stream pb.AuditService_AuditFilesClient) error {
	body, err := io.ReadAll(io.LimitReader(part, uploadChunkBytes))
	if err != nil {
		return errNotAuditForm
	}
	options := &pb.AuditFileOptions{}
	if err := decode(body, options); err != nil {
		return fault.Invalid("options", "%v", err)
	}
	return stream.Send(&pb.AuditFilesRequest{Options: options})
}

func sendAuditFile(part *multipart.Part, stream pb.AuditService_AuditFilesClient) error {
	next := &pb.AuditFilesRequest{Role: part.FormName(), Name: strings.ToValidUTF8(part.FileName(), "\uFFFD")}
	for {
		if err := stream.Send(next); err != nil {
			return err
		}
		chunk, err := io.ReadAll(io.LimitReader(part, uploadChunkBytes))
		if err != nil {
			return errNotAuditForm
		} else if len(chunk) == 0 {
			return nil
		}
		next = &pb.AuditFilesRequest{Content: chunk}
	}
}
