package gateway

import (
	"errors"
	"io"
	"mime/multipart"
	"net/http"

	"google.golang.org/grpc"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/rpc"
)

const uploadChunkBytes = 256 << 10

var errNotPluginForm = fault.Invalid("", "the body must be a whole multipart form, with the files manifest and module")

// installPlugin passes a form on as it arrives, so that nothing is held for a caller who will be refused.
func installPlugin(conn *grpc.ClientConn) byHand {
	return func(w http.ResponseWriter, r *http.Request) error {
		form, err := r.MultipartReader()
		if err != nil {
			return errNotPluginForm
		}
		stream, err := pb.NewPluginServiceClient(conn).InstallPlugin(r.Context())
		if err != nil {
			return err
		}
		// A send gives io.EOF, like the form's end, once the server has answered.
		if err := sendPluginForm(form, stream); !errors.Is(err, io.EOF) {
			return err
		}
		plugin, err := stream.CloseAndRecv()
		if err != nil {
			return err
		}
		return writeMessage(w, plugin)
	}
}

func sendPluginForm(form *multipart.Reader, stream pb.PluginService_InstallPluginClient) error {
	for {
		part, err := form.NextPart()
		switch {
		case err == io.EOF: //nolint:errorlint // A form that was cut off wraps io.EOF.
			return err
		case err == nil && part.FormName() == "manifest":
			err = sendManifest(part, stream)
		case err == nil && part.FormName() == "module":
			err = sendModule(part, stream)
		default:
			return errNotPluginForm
		}
		if err != nil {
			return err
		}
	}
}

func sendManifest(part io.Reader, stream pb.PluginService_InstallPluginClient) error {
	body, err := io.ReadAll(io.LimitReader(part, rpc.MaxRequestBytes+1))
	if err != nil {
		return errNotPluginForm
	} else if len(body) > rpc.MaxRequestBytes {
		return errTooLarge
	}
	manifest := &pb.PluginManifest{}
	if err := decode(body, manifest); err != nil {
		return fault.Invalid("manifest", "%v", err)
	}
	return stream.Send(&pb.InstallPluginRequest{Manifest: manifest})
}

func sendModule(part io.Reader, stream pb.PluginService_InstallPluginClient) error {
	for {
		chunk, err := io.ReadAll(io.LimitReader(part, uploadChunkBytes))
		if err != nil {
			return errNotPluginForm
		} else if len(chunk) == 0 {
			return nil
		}
		if err := stream.Send(&pb.InstallPluginRequest{Module: chunk}); err != nil {
			return err
		}
	}
}
